import pytest

from tests.conftest import bytes_under, ids, make_repository
from vecmem import Vecmem, VecmemError
from vecmem.curation.duplicates import grouped


@pytest.fixture
def pair(plain, clock):
    plain.store("Staging is on 8080.", "a", tags="ops", cues=["deploy"])
    plain.store("The xylophrax port was 7070.", "b")
    clock.advance(1)
    plain.store("The xylophrax port is 8080.", "b", tags="OPS,web", cues=["*.yml"], pinned=True)
    plain.used(["a", "b"])
    plain.used("b")
    clock.advance(1)
    return plain


def history(memory, id):
    return [revision.text for revision in memory.show(id, private=True).history]


def test_a_merge_keeps_uses_tags_cues_and_history_and_can_be_undone(pair):
    before = list(pair.export_records())
    assert pair.merge("a", ["b"], dry_run=True).ids == ["b"]
    assert list(pair.export_records()) == before
    pair.merge("a", ["b"])
    kept = pair.show("a")
    assert (kept.text, kept.uses, kept.pinned) == ("Staging is on 8080.", 3, True)
    assert (kept.tags, kept.cues) == (("ops", "web"), ("deploy", "*.yml"))
    assert history(pair, "a") == ["The xylophrax port was 7070.", "The xylophrax port is 8080."]
    assert ids(pair.list()) == ["a"]
    assert pair.show("b").superseded_by == "a"
    assert pair.check().ok
    pair.undo()
    assert list(pair.export_records()) == before
    assert pair.check().ok


def test_a_use_since_the_merge_outlasts_its_undoing(pair):
    pair.merge("a", "b")
    pair.used("a")
    pair.undo()
    assert (pair.show("a").uses, pair.show("b").uses) == (2, 2)


def test_merged_history_goes_through_a_second_merge_and_an_export(pair, tmp_path):
    pair.store("Port 8080 is staging's.", "c")
    pair.merge("a", "b")
    pair.merge("c", "a")
    assert len(history(pair, "c")) == 3
    with Vecmem(tmp_path / "other") as other:
        other.import_records(pair.export_records())
        assert sorted(history(other, "c")) == sorted(history(pair, "c"))
        assert ids(other.list()) == ["c"]


@pytest.mark.parametrize(
    "hide", [lambda m: m.purge("b", force=True), lambda m: m.set_privacy("b", "P1")]
)
def test_the_kept_one_has_no_copy_of_what_is_purged_or_encrypted_later(pair, home, hide):
    pair.merge("a", "b")
    hide(pair)
    assert history(pair, "a") == []
    assert b"xylophrax" not in bytes_under(home)


def test_learnt_cues_come_along_and_go_back(memory):
    memory.store("Staging listens on port 8080.", "b")
    memory.hot_context("which port does staging listen on?", session="s")
    assert memory.used("b", session="s").learnt
    memory.store("Lunch is at noon.", "a")
    memory.merge("a", "b")
    assert memory.show("a").learnt_cues == memory.show("b").learnt_cues
    memory.undo()
    assert memory.show("a").learnt_cues == ()
    assert memory.check().ok


def test_a_merge_that_would_lose_or_reveal_something_is_refused(pair, tmp_path):
    api = pair.at(make_repository(tmp_path / "api"))
    api.store("A project's own.", "own")
    pair.store("A secret.", "p1", privacy="P1", tags="hush")
    pair.forget(pair.store("Gone.", "gone").id)
    before = list(pair.export_records(include_sensitive=True))
    for keep, others, cause in [
        ("a", ["b", "a"], "itself"),
        ("a", [], "nothing to merge"),
        ("a", ["b", "nobody"], "no memory"),
        ("a", "p1", "P1"),
        ("own", "a", "found in places"),
        ("gone", "a", "forgotten"),
        ("a", "gone", "forgotten"),
    ]:
        with pytest.raises(VecmemError, match=cause):
            api.merge(keep, others)
    assert list(pair.export_records(include_sensitive=True)) == before
    assert api.merge("p1", ["a", "own"]).count == 2
    assert pair.show("p1").tags == ("hush", "ops")
    assert b"hush" not in bytes_under(pair.home)


def test_duplicates_are_grouped_and_their_command_merges_them(notes, cli):
    texts = {
        "x1": "The billing service retries a failed charge three times.",
        "x2": "the billing service retries a failed charge three times",
        "x3": "A failed charge is retried three times by the billing service.",
        "x4": "The billing service retries a failed charge five times.",
    }
    notes.import_records({"id": id, "text": text, "tags": ["x"]} for id, text in texts.items())
    notes.store(texts["x1"], thread="t")
    notes.used("x2")
    (group,) = cli("duplicates", "--json").json["groups"]
    assert group["ids"][0] == "x2"
    assert sorted(group["ids"]) == ["x1", "x2", "x3"]
    assert notes.duplicates(kind="self").groups == []
    command = cli("duplicates", "--tag", "x").out.split("vecmem ")[1].splitlines()[0]
    assert "Merged 2 memories into x2." in cli(*command.split()).out
    assert notes.duplicates().groups == []


def test_many_copies_make_one_group(plain):
    plain.import_records({"id": n, "text": "Rebase before you push."} for n in range(40))
    assert [len(group.ids) for group in plain.duplicates().groups] == [40]


def test_a_chain_of_near_repeats_is_not_one_group():
    chain = [(n, n + 1) for n in range(1, 6)]
    assert list(grouped(chain, lambda one, other: False)) == [[2, 1, 3], [4, 5]]
