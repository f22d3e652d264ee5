"""What a prompt is shown, what it is only offered, and when it gets nothing."""

import pickle

import pytest

from tests.conftest import make_repository
from vecmem import VecmemError
from vecmem.core.config import save_setting
from vecmem.injection.block import EXCERPT, OFFERS

BACKUPS = "How long are the nightly database backups kept?"
FILLER = "The committee reviewed the quarterly minutes and noted nothing of consequence. "
STEPS = "\n".join(
    f"{n}. {step}"
    for n, step in enumerate(
        [
            "Merge the release branch, and wait until every check on it has turned green.",
            "Build the image with `make image`, which tags it with the hash of the commit.",
            "Push the image to the registry, and note the digest that the push prints.",
            "Roll out to one canary pod, and watch its error rate for a quarter of an hour.",
            "Roll out to the rest of the pods, a third at a time, with a pause after each.",
            "Run the smoke suite against the public address, from outside the cluster.",
            "Tell the support channel which version is live, and link the list of changes.",
            "Close the release ticket, and delete the release branch from the remote.",
            "Write down anything that surprised you, for whoever does this the next time.",
        ],
        1,
    )
)
HANDBOOK = f"""# Handbook

{FILLER * 5}

## Billing

{FILLER * 5}

### Rounding

Invoice totals are rounded half to even, once, after tax has been added.

## Holidays

{FILLER * 3}

The office is closed between Christmas and New Year, and nobody is on call then.
"""


def reached(found):
    return [*found.ids, *found.offered]


@pytest.mark.parametrize(
    ("note", "prompt"),
    [
        ("The shipping container arrives at the port on Thursday.", "restart the container"),
        ("The hotel pool is cleaned on Mondays.", "shrink the thread pool"),
        ("We try again after 30 seconds when the payment gateway times out.", "try again"),
        ("Continue the rollout only when the canary looks good.", "looks good, continue"),
        (
            "La cafetería cierra a las tres de la tarde.",
            "¿por qué falla la prueba de inicio de sesión?",
        ),
        ("Die Kantine ist am Freitag nicht geöffnet.", "warum ist der Test nicht grün?"),
        (
            "The index rebuild task takes an hour.",
            "<system-reminder>The index rebuild task finished.</system-reminder>",
        ),
    ],
)
def test_a_prompt_that_only_touches_a_note_gets_nothing(memory, note, prompt):
    memory.store(note)
    assert memory.hot_context(prompt).context == ""


@pytest.mark.parametrize(
    ("note", "prompt"),
    [
        ("Staging listens on 8080.", "deploy to staging"),
        ("Commit messages follow Conventional Commits.", "commit it"),
        ("Nightly snapshots are erased after five weeks.", "how long do we keep backups?"),
        ("La prueba de inicio de sesión falla sin Redis.", "¿por qué falla la prueba de inicio de sesión?"),
    ],
)  # fmt: skip
def test_the_only_note_of_a_store_is_shown_when_it_answers(memory, note, prompt):
    memory.store(note, "it")
    assert memory.hot_context(prompt).ids == ["it"]


def test_a_chat_channels_envelope_changes_nothing(memory):
    memory.store("Invoices are rounded half to even.", "invoices")
    memory.store("Message ids are snowflakes; store a message_id as text.", "messages")
    bare = "how are invoices rounded?"
    header = 'Conversation info (untrusted metadata):\n```json\n{"message_id": "81"}\n```\n\n'
    assert memory.hot_context(bare).ids == ["invoices"]
    assert memory.hot_context(header + bare).context == memory.hot_context(bare).context


def test_a_short_runbook_gives_its_title_and_steps(notes):
    notes.store(f"# Deploy runbook\n\n{STEPS}\n\nRelated: [[deploy-notes]].", "runbook")
    assert "Deploy runbook 1. Merge the release branch" in notes.hot_context("deploy it").context


def test_a_long_runbook_gives_its_title_and_steps_and_not_its_links(notes):
    text = f"# Deploy runbook\n\n{STEPS}\n\n{FILLER * 12}\n\nRelated: [[deploy-notes]]."
    notes.store(text, "runbook")
    terse = notes.hot_context("deploy it")
    assert "runbook" in [*terse.ids, *terse.offered]
    block = notes.hot_context("deploy it by the runbook").context
    assert "Deploy runbook: 1. Merge the release branch" in block
    assert "deploy-notes" not in block + terse.context


def test_a_long_note_gives_the_passage_that_answers_under_its_headings(memory):
    memory.store(HANDBOOK, "handbook")
    block = memory.hot_context("how are invoice totals rounded?").context
    assert f"{EXCERPT}) Billing › Rounding: Invoice totals are rounded half to even" in block
    assert "committee" not in block


def test_a_short_note_is_shown_whole_under_a_title_that_it_was_given(memory):
    memory.store("Half to even.\n\nOnce, after tax.", title="How invoices are rounded")
    block = memory.hot_context("how are invoices rounded?").context
    assert ") How invoices are rounded: Half to even. Once, after tax.\n" in block
    assert EXCERPT not in block


def test_a_conversation_gets_each_part_of_a_long_note_once(memory):
    memory.store(HANDBOOK, "handbook")
    rounding, holidays = "how are invoice totals rounded?", "is the office closed at Christmas?"
    blocks = [memory.hot_context(p, session="s").context for p in (rounding, rounding, holidays)]
    assert "half to even" in blocks[0]
    assert blocks[1] == ""
    assert "nobody is on call" in blocks[2]


@pytest.fixture
def checklists(clock, memory):
    areas = ("billing", "search", "mail", "login", "reports", "exports", "uploads")
    memory.import_records(
        {
            "id": area,
            "title": f"Checklist for {area}",
            "text": f"To deploy {area}, drain its queue.",
        }
        for area in areas
    )
    return memory


def test_beyond_three_notes_are_only_offered_by_id_and_title(checklists):
    found = checklists.hot_context("drain the queue and deploy")
    assert (len(found.ids), len(found.offered)) == (3, 2)
    offers = found.context.split(f"{OFFERS}\n")[1].splitlines()[:-1]
    assert offers == [f"- [{id}] Checklist for {id}" for id in found.offered]


def test_only_what_was_shown_starts_its_decay_afresh(clock, checklists):
    clock.advance(50)
    found = checklists.hot_context("drain the queue and deploy")
    touched = {each.id for each in checklists.list() if not each.dormant}
    assert touched == set(found.ids)


def test_an_offer_is_made_once_and_may_be_shown_later(checklists):
    first = checklists.hot_context("drain the queue and deploy", session="s")
    assert checklists.hot_context("drain the queue and deploy", session="s").context == ""
    area = first.offered[0]
    assert checklists.hot_context(f"deploy {area}", session="s").ids == [area]


def test_the_mode_says_how_much_is_said(checklists, home):
    counts = []
    for mode in ("quiet", "balanced", "eager"):
        save_setting(home, "inject_mode", mode)
        counts.append(len(reached(checklists.hot_context("drain the queue and deploy"))))
    assert counts == [3, 5, 7]
    save_setting(home, "inject_mode", "loud")
    with pytest.raises(VecmemError, match="one of quiet, balanced, eager"):
        checklists.hot_context("deploy")


def test_a_result_unpacks_as_it_always_has(checklists):
    found = checklists.hot_context("drain the queue and deploy")
    context, ids, notices = found
    assert (context, ids, notices) == (found.context, found.ids, [])
    assert pickle.loads(pickle.dumps(found)).offered == found.offered


def test_an_archived_rule_arrives_with_no_file_opened(clock, notes, home):
    notes.import_records([{"text": "Shall I force-push this to main now?", "thread": "old"}])
    clock.advance(101)
    assert notes.prune().archived == 121
    for file in (home / "archive").iterdir():
        file.write_bytes(b"unreadable")
    found = notes.hot_context("force-push this to main now")
    assert (reached(found), found.notices) == (["no-force-push"], [])
    assert found.ids == ["no-force-push"]


def test_what_the_host_has_loaded_is_left_out(memory, tmp_path):
    root = make_repository(tmp_path / "api")
    inside = memory.at(root)
    inside.store("Run the tests with `make check`.", "absolute", source=str(root / "CLAUDE.md"))
    inside.store("The tests need Docker to run.", "relative", source="CLAUDE.md", pinned=True)
    inside.store("Run the slow tests only at night.", "other", source="docs/testing.md")
    assert len(reached(inside.hot_context("run the tests"))) == 3
    found = inside.hot_context("run the tests", start=True, loaded=[root / "CLAUDE.md"])
    assert reached(found) == ["other"]


def test_explain_says_what_became_of_each_candidate(checklists, cli):
    ran = cli("hot-context", "--prompt", "drain the queue and deploy", "--explain", "--json")
    reasons = ran.json["reasons"]
    assert [r["verdict"] for r in reasons] == ["shown"] * 3 + ["offered"] * 2 + ["passed over"] * 2
    assert [r["id"] for r in reasons[:5]] == ran.json["ids"] + ran.json["offered"]
    assert reasons[-1]["why"] == "5 others are likelier"
    assert set(reasons[0]["shared"]) == {"drain", "queue", "deploi"}
    assert (
        "the prompt has no subject" in cli("hot-context", "--prompt", "try again", "--explain").out
    )


def test_whatever_is_shown_is_relevant_to_recall(notes):
    for prompt in (BACKUPS, "Add a Celery task that mails the invoice PDF.", "which Postgres?"):
        shown = set(notes.hot_context(prompt).ids)
        assert shown
        assert shown <= {
            hit.id for hit in notes.recall(prompt, 10, reinforce=False) if hit.relevant
        }
