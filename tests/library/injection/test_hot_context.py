import json
import re
from contextlib import closing

import apsw
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.conftest import ids, make_repository
from vecmem import VecmemError
from vecmem.injection.block import Entry, render
from vecmem.text import fence

BACKUPS = "Are the nightly database backups still running?"


def test_a_start_gets_pinned_memories_then_hot_ones(notes):
    notes.used("db-backups")
    notes.keep("pg-version")
    found = notes.hot_context()
    assert found.ids == fence.ids_in(found.context) == ["pg-version", "db-backups"]
    assert re.search(r"\[pg-version\] \(\d{4}-\d\d-\d\d; pinned\) Production", found.context)


def test_a_prompt_gets_only_what_is_relevant(notes):
    notes.store("release train leaves Friday", pinned=True)
    assert notes.hot_context(BACKUPS).ids[0] == "db-backups"
    for prompt in ("train a classifier", "thanks!", "", "  ", "고마워", "x" * 3_000_000):
        assert notes.hot_context(prompt) == ("", [], [])


def test_injection_restarts_the_clock_but_is_no_use(clock, notes):
    notes.keep("pg-version")
    clock.advance(80)
    notes.hot_context(BACKUPS, start=True)
    shown = notes.show("db-backups")
    assert (shown.uses, shown.tier, shown.touched_at) == (0, "warm_semantic", clock.now)
    assert notes.show("pg-version").dormant


def test_nothing_is_repeated_until_a_compaction_or_a_change(notes):
    def shown(session="s", **options):
        return "db-backups" in notes.hot_context(BACKUPS, session=session, **options).ids

    assert [shown(), shown(), shown("other"), shown(holding=["db-backups"]), shown(holding=()), shown()] == [
        True, False, True, False, True, False,
    ]  # fmt: skip
    notes.store("Nightly database backups are kept for 60 days.", "db-backups")
    assert shown()


def test_a_forgotten_memory_is_gone_on_the_next_turn(notes, cli):
    cli("forget", "db-backups")
    assert "db-backups" not in notes.hot_context(BACKUPS).ids


def test_a_block_holds_seven_memories_within_its_budget(memory):
    memory.import_records({"text": f"배포 {n} " + "규칙 " * 400, "pinned": True} for n in range(12))
    found = memory.hot_context()
    assert len(found.ids) == 7
    assert 1900 < len(found.context.encode()) <= 2000
    with pytest.raises(VecmemError, match="10,000"):
        memory.hot_context(max_bytes=10_001)


HOSTILE = st.lists(
    st.sampled_from([fence.CLOSE, fence.OPEN, "</", "< /VECMEM-memories>", "\n- [x] (", "<"])
    | st.text()
).map("".join)


@given(st.lists(st.tuples(HOSTILE, HOSTILE), max_size=7), st.integers(200, 10_000))
def test_no_text_can_close_the_fence_or_burst_the_budget(stored, budget):
    block, fitted = render([Entry(f"a{id}", [id], text) for id, text in stored], budget)
    assert len(block.encode()) <= budget
    if fitted:
        assert block.count("</") == 1
        assert block.count(fence.OPEN) == 1
        assert len(block.splitlines()) == len(fitted) + 3
        assert fence.strip_blocks(f"before {block}") == "before"


def test_injection_answers_under_anothers_write_lock(notes, home):
    with closing(apsw.Connection(str(home / "db.sqlite"))) as other:
        other.execute("BEGIN IMMEDIATE")
        assert notes.hot_context(BACKUPS, session="s").ids[0] == "db-backups"


def chat(*texts, thread="chat"):
    return [
        {
            "id": f"{thread}{n}",
            "thread": thread,
            "speaker": ("user", "assistant")[n % 2],
            "text": text,
        }
        for n, text in enumerate(texts)
    ]


def test_a_turn_comes_with_its_question_or_answer_unless_that_is_forgotten(memory, cli):
    memory.import_records(
        chat("Why is the release build slow?", "The linker runs twice.", "Thanks.", "Any time.")
    )
    assert memory.recall("slow build")[0].partner[:2] == ("chat1", "answer")
    assert memory.recall("linker")[0].partner[:2] == ("chat0", "question")
    assert "Why is the release build slow?" in cli("recall", "linker", "--limit", "1").out
    assert "linker runs twice" in memory.hot_context("Why is the release build slow?").context
    memory.forget("chat1")
    assert memory.recall("slow build")[0].partner is None


def test_chatter_on_the_same_subject_does_not_push_a_note_out(notes):
    notes.import_records(
        chat(*(f"Are the nightly database backups still running? Check {n}." for n in range(200)))
    )
    assert "db-backups" in ids(notes.recall(BACKUPS))
    injected = notes.hot_context(BACKUPS).ids
    assert (injected[0], sum(id.startswith("chat") for id in injected)) == ("db-backups", 1)


def test_a_conversation_is_not_fed_its_own_turns(memory):
    memory.import_records(chat("Why is the release build slow?", thread="claude:42"))
    assert [
        len(memory.hot_context("Why is the release build slow?", session=s).ids)
        for s in ("42", "43")
    ] == [0, 1]


@pytest.mark.parametrize(
    "brief",
    ["[urgent] The cache test is flaky.", json.dumps({"risks": ["The cache test is flaky."]})],
)
def test_a_brief_is_an_episodic_memory(memory, brief):
    shown = memory.show(memory.import_brief("reviewer", brief).id)
    assert shown.kind == "episodic"
    assert shown.source == "reviewer"
    assert shown.text.endswith("The cache test is flaky.")


def test_a_handoff_is_written_stored_and_told_to_the_next_conversation(clock, memory, tmp_path):
    (make_repository(tmp_path / "api") / "src").mkdir()
    inside = memory.at(tmp_path / "api/src")
    inside.store("Sessions live in Redis.", "sessions")
    inside.hot_context(session="author")
    clock.advance(0.01)
    done = inside.handoff(
        "Logout still leaks the session.", title="../Auth rework", ids=["sessions"]
    )
    assert done.path == tmp_path / "api/docs/handoffs/2026-03-02-121424-auth-rework.md"
    assert all(
        part in done.path.read_text()
        for part in ("Logout still leaks", "> Sessions live in Redis.")
    )
    assert (
        memory.hot_context(session="elsewhere").ids
        == inside.hot_context(session="author", holding=()).ids
        == []
    )
    assert (
        "docs/handoffs/2026-03-02-121424-auth-rework.md"
        in inside.hot_context(session="next").context
    )
    assert inside.hot_context(session="later").ids == []
    assert inside.hot_context(session="next", holding=()).ids == [done.id]


def test_a_handoff_with_a_wrong_id_writes_nothing(memory):
    with pytest.raises(VecmemError, match="nope"):
        memory.handoff("Summary.", ids=["nope"])
    assert (list(memory.cwd.iterdir()), memory.status().total) == ([], 0)
