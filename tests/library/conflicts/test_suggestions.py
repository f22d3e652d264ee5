"""What a scan finds is only suggested, until a person confirms it."""

import apsw
import pytest

from tests.conftest import ids
from vecmem import Vecmem
from vecmem.store import schema

OLD, NEW = "Staging listens on port 8080.", "Staging listens on port 9090."
PROMPT = "which port does staging listen on, 8080?"


@pytest.fixture
def scanned(clock, memory):
    for id, text in (("old", OLD), ("new", NEW)):
        memory.import_records([{"id": id, "text": text}])
        clock.advance(1)
    memory.scan_conflicts()
    return memory


def states(memory):
    return {(c.older.id, c.newer.id): c.confirmed for c in memory.conflicts()}


def test_a_suggestion_is_listed_but_reaches_no_agent_and_moves_no_hit(scanned):
    assert states(scanned) == {("old", "new"): False}
    hits = scanned.recall(OLD, reinforce=False)
    assert [(hit.id, hit.conflicts) for hit in hits] == [("old", ()), ("new", ())]
    assert "CONFLICTS" not in scanned.hot_context(PROMPT).context
    assert scanned.status().conflicts == 0


@pytest.mark.parametrize("named", [("old",), ("new", "old")])
def test_once_confirmed_it_counts_and_a_later_scan_leaves_it(scanned, cli, named):
    (confirmed,) = cli("conflicts", "--confirm", *named, "--json").json["conflicts"]
    assert confirmed["confirmed"] is True
    scanned.scan_conflicts()
    assert ids(scanned.recall(OLD, reinforce=False)) == ["new", "old"]
    assert "CONFLICTS" in scanned.hot_context(PROMPT).context
    assert cli("conflicts", "--confirm", *named, "--undo").code == 0
    assert states(scanned) == {("old", "new"): False}


def test_a_dismissed_pair_is_confirmed_only_by_both_its_ids(scanned):
    scanned.dismiss("old", "new")
    scanned.confirm("old")
    assert states(scanned) == {}
    scanned.confirm("old", "new")
    assert states(scanned) == {("old", "new"): True}


@pytest.mark.parametrize(
    "words", [["--confirm"], ["--confirm", "a", "b", "c"], ["--confirm", "--dismiss", "old"]]
)
def test_a_confirmation_names_one_memory_or_two(scanned, cli, words):
    assert cli("conflicts", *words).code == 2


@pytest.fixture
def mixed(clock, scanned):
    """With a warning of `store` beside the scan's finding."""
    for id, text in (("short", "The timeout is 30 seconds."), ("long", "The timeout is 2 min.")):
        clock.advance(1)
        scanned.store(text, id)
    return scanned


@pytest.mark.parametrize("says_which", [True, False])
def test_an_export_keeps_them_apart_even_one_of_the_first_release(mixed, tmp_path, says_which):
    records = list(mixed.export_records())
    for link in (link for record in records for link in record.get("conflicts", ())):
        if not says_which:
            link.pop("confirmed", None)
    with Vecmem(tmp_path / "other") as other:
        other.import_records(records)
        assert list(states(other).items()) == [(("short", "long"), True), (("old", "new"), False)]


def test_the_first_release_s_findings_become_suggestions_and_its_warnings_stay(home):
    home.mkdir()
    sql = apsw.Connection(str(home / "db.sqlite"))
    schema.MIGRATIONS[0](sql)
    sql.pragma("user_version", 1)
    for key, (id, text) in enumerate((("a", OLD), ("b", NEW), ("c", "Staging is on 7070.")), 1):
        sql.execute(
            "INSERT INTO memories (key, project, id, kind, privacy, created_at, entered_at,"
            " touched_at, use_count, use_weight, importance, emotion, pinned, protected, tags, text)"
            " VALUES (?1, 0, ?2, 'semantic', 'P3', ?3, ?3, 1.8e9, 0, 0, 0.5, 0, 0, 0, '[]', ?4)",
            (key, id, 1.7e9 + key, text),
        )
    sql.execute("INSERT INTO conflicts VALUES (1, 2, 1.7e9 + 2, '', 0), (1, 3, 1.7e9 + 9, '', 0)")
    sql.close()
    with Vecmem(home) as memory:
        assert states(memory) == {("a", "b"): True, ("a", "c"): False}
