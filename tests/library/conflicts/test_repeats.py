"""One fact is one memory, and one line of a block."""

import shlex

import apsw
import pytest

from tests.benchmarks.plain_pairs import WORDINGS
from tests.conftest import ids
from vecmem import Vecmem
from vecmem.privacy.digests import digest
from vecmem.store import meta, schema, tombstones

FACT = "Déploiements of OrderService need a review from the platform team."
FORMS = [FACT.lower(), FACT.upper(), FACT.replace(" ", "  "), FACT.replace(" need", "\n\tneed")]


@pytest.mark.parametrize("privacy", ["P3", "P1"])
def test_the_same_text_in_another_case_or_spacing_is_the_same_memory(memory, privacy):
    first = memory.store(FACT, privacy=privacy)
    for form in FORMS:
        again = memory.store(form)
        assert (again.id, again.outcome) == (first.id, "unchanged")
        assert "another case or spacing" in again.notices[0]
    assert memory.import_records([{"text": form} for form in FORMS]).imported == 0
    assert [each.text for each in memory.list()] == [FACT]


def test_case_is_changed_under_an_id_or_a_source_key_and_tells_options_apart(memory):
    id = memory.store(FACT).id
    assert memory.store(FACT.lower(), id).outcome == "updated"
    memory.store("Lunch is at noon.", source_key="lunch")
    assert memory.store("lunch is at noon.", source_key="lunch").outcome == "updated"
    assert memory.store("Copy with `cp -r`.").id != memory.store("Copy with `cp -R`.").id


def test_a_purged_note_does_not_come_back_in_another_case(memory):
    memory.purge(memory.store(FACT).id)
    assert memory.import_records([{"text": FACT.lower()}]).imported == 0


def test_a_note_of_the_first_release_is_known_in_another_case_too(home):
    home.mkdir()
    sql = apsw.Connection(str(home / "db.sqlite"))
    schema.MIGRATIONS[0](sql)
    sql.pragma("user_version", 1)
    salt = sql.execute("SELECT value FROM meta WHERE name = 'salt'").get
    sql.execute(
        "INSERT INTO memories (project, id, kind, privacy, created_at, entered_at, touched_at,"
        " use_count, use_weight, importance, emotion, pinned, protected, tags, text, identity)"
        " VALUES (0, 'old', 'semantic', 'P3', 1e9, 1e9, 1e9, 0, 0, 0.5, 0, 0, 0, '[]', ?, ?)",
        (FACT, digest(salt, ("text", None, None, FACT))),
    )
    sql.close()
    with Vecmem(home) as memory:
        assert {memory.store(form).id for form in (FACT, *FORMS)} == {"old"}


def test_a_tombstone_made_of_the_exact_words_still_holds(memory):
    memory.store("Lunch is at noon.")
    with memory._workspace.db.write() as sql:
        salt = meta.get(sql, meta.SALT)
        mark = digest(salt, ("text", None, None, FACT))
        tombstones.add(sql, tombstones.Tombstone(salt, mark, 0, 1e9))
    assert memory.import_records([{"text": FACT}]).imported == 0


def test_a_rewording_is_stored_with_a_warning_whose_command_keeps_one(memory, cli):
    memory.store("Deploys to production need two approvals.", "first")
    ran = cli("store", "A production deploy requires two approvals.", "--id", "second")
    assert "this may repeat first" in ran.out
    assert sorted(ids(memory.list())) == ["first", "second"]
    stored = memory.store("Two approvals are required for every production deploy.", "third")
    assert stored.contradiction_warnings == []
    (command,) = (each.command for each in stored.repeat_warnings if each.id == "first")
    assert cli(*shlex.split(command)[1:]).code == 0
    assert "first" not in ids(memory.recall("production deploy approvals", reinforce=False))


@pytest.mark.parametrize(
    "text",
    [
        "Deploys to production need three approvals.",
        "Deploys to staging need two approvals.",
        "Deploys to production do not need two approvals.",
        "Deploys to production need two approvals, and a ticket in Jira.",
    ],
)
def test_a_note_that_says_something_else_or_more_is_no_repeat(memory, text):
    memory.store("Deploys to production need two approvals.")
    assert memory.store(text).repeat_warnings == []


def test_a_block_holds_each_fact_once_and_so_has_room_for_another(memory):
    texts = [*WORDINGS[0], "Production deploys are frozen on Fridays."]
    memory.import_records({"id": f"n{n}", "text": text} for n, text in enumerate(texts))
    block = memory.hot_context("what approvals does a production deploy need, and can I on Friday?")
    named = {*block.ids, *block.offered}
    assert "n7" in named
    assert len(named) == 2


def test_a_conversation_opens_with_a_twice_pinned_fact_once(memory):
    for text in WORDINGS[3][:2]:
        memory.store(text, pinned=True)
    assert len(memory.hot_context().ids) == 1
