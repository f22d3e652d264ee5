"""Cues that are written with a memory, and those that it learns from use."""

import json

import pytest

from tests.conftest import bytes_under, relevant
from vecmem import Vecmem, VecmemError
from vecmem.core.config import save_setting

CHECKLIST = "Before a release: bump the version, update the changelog, and tag the commit."
TOKEN = "ghp_" + "a1B2" * 9
SAIL = "let the big blue zeppelin sail"
MIXED = "tag the release; let the big blue zeppelin sail"


def reached(found):
    return [*found.ids, *found.offered]


def chance(memory, prompt, id="release"):
    hits = memory.recall(prompt, 10, reinforce=False)
    return next((hit.probability for hit in hits if hit.id == id), 0)


def learnt(memory, id="release"):
    return [(cue.text, cue.helpful) for cue in memory.show(id, opened=False).learnt_cues]


@pytest.fixture
def taught(clock, memory):
    """A note that MIXED has just brought."""
    memory.store(CHECKLIST, "release")
    memory.store("The office plant is watered on Mondays.", "plant")
    assert reached(memory.hot_context(MIXED)) == ["release"]
    return memory


def test_a_written_cue_brings_a_note_that_shares_no_word_with_the_prompt(notes, cli):
    notes.store(CHECKLIST, "release")
    assert "release" not in reached(notes.hot_context("ship it"))
    assert (
        cli("store", CHECKLIST, "--id", "release", "--cue", "ship it", "--cue", "go live").code == 0
    )
    assert notes.show("release").cues == ("ship it", "go live")
    assert "ship it" in cli("show", "release").out
    for prompt in ("ship it", "ok, let's ship this"):
        assert notes.hot_context(prompt).ids == ["release"]
    hit = notes.recall("ship it")[0]
    assert (hit.id, hit.relevant, hit.passage) == ("release", True, CHECKLIST)
    assert notes.check().ok


def test_a_cue_counts_without_a_model_and_from_the_archive(clock, notes, home, no_model):
    notes.store(CHECKLIST, "release", cues=["ship it"])
    clock.advance(200)
    notes.prune()
    assert notes.hot_context("ship it").ids == ["release"]
    no_model()
    with Vecmem(home) as offline:
        assert relevant(offline.recall("ship it"))[0] == "release"


def test_cues_stay_through_an_edit_and_go_when_cleared(memory):
    memory.store(CHECKLIST, "release", title="Releasing", cues="ship it\ngo live, today")
    memory.store("Releases are automatic.", "release")
    assert memory.show("release").cues == ("ship it", "go live, today")
    memory.store("Releases are automatic.", "release", title="", cues=[])
    assert (memory.show("release").title, memory.show("release").cues) == (
        "Releases are automatic.",
        (),
    )
    assert memory.hot_context("ship it").ids == []
    assert memory.check().ok


@pytest.mark.parametrize("given", [{"cues": ["x" * 301]}, {"cues": 7}, {"title": "x" * 301}])
def test_a_bad_cue_or_title_is_refused(memory, given):
    with pytest.raises(VecmemError, match=r"cue|title"):
        memory.store(CHECKLIST, **given)


def test_cues_and_titles_are_masked_encrypted_exported_and_purged(memory, home, tmp_path):
    memory.store(CHECKLIST, "release", title="Xylophrax", cues=["qwibble", f"use {TOKEN}"])
    assert TOKEN.encode() not in bytes_under(home)
    with Vecmem(tmp_path / "other") as other:
        other.import_records(memory.export_records(vectors=True))
        assert other.show("release").cues == ("qwibble", "use [masked GitHub token]")
        assert other.show("release").title == "Xylophrax"
    memory.set_privacy("release", "P1")
    assert relevant(memory.recall("qwibble")) == ["release"]
    for word in (b"qwibbl", b"ylophrax"):
        assert word not in bytes_under(home)
    memory.set_privacy("release", "P3")
    memory.purge("release")
    for word in (b"qwibbl", b"ylophrax"):
        assert word not in bytes_under(home)


def test_opening_a_note_teaches_it_the_prompt_and_crediting_it_teaches_more(taught):
    assert taught.hot_context(SAIL).context == ""
    chances = [chance(taught, SAIL)]
    for act in (taught.show, taught.used):
        act("release")
        assert learnt(taught) == [(MIXED, True)]
        chances.append(chance(taught, SAIL))
    assert chances[0] < chances[1] < chances[2]
    assert taught.hot_context(SAIL).ids == ["release"]
    assert taught.check().ok


def test_a_credit_long_after_or_from_another_session_teaches_nothing(clock, taught):
    assert taught.used("release", session="another").learnt == {}
    clock.advance(1)
    assert taught.used("release").learnt == {}
    assert taught.show("release").uses == 2


def test_a_credit_for_what_a_start_brought_teaches_nothing(memory):
    memory.store(CHECKLIST, "release", pinned=True)
    memory.store("The office plant is watered on Mondays.", "plant")
    assert memory.hot_context("water the office plant", start=True).ids == ["plant", "release"]
    assert memory.used(["plant", "release"]).learnt == {"plant": "water the office plant"}


def test_an_unhelpful_note_stops_coming_for_that_and_still_comes_for_its_own(taught, cli):
    prompt = "update the changelog"
    assert taught.hot_context(prompt).ids == ["release"]
    assert "stay away from" in cli("used", "release", "--unhelpful").out
    assert taught.show("release").uses == 0
    assert taught.hot_context(prompt).context == ""
    assert taught.hot_context("please update the changelog now").ids == []
    assert taught.hot_context("what do we do before a release?").ids == ["release"]


def test_a_later_verdict_replaces_an_earlier(taught):
    taught.show("release")
    taught.used("release", unhelpful=True)
    taught.show("release")
    assert learnt(taught) == [(MIXED, False)]


def test_unhelpful_with_no_prompt_says_that_nothing_was_learnt(taught):
    assert "no recent prompt" in taught.used("plant", unhelpful=True).notices[0]


def test_a_wrong_lesson_fades_with_time_and_with_being_ignored(clock, taught):
    taught.used("release")
    fresh = chance(taught, SAIL)
    clock.advance(3)
    assert chance(taught, SAIL) < fresh
    shown = []
    for _ in range(8):
        clock.advance(0.01)
        shown.append(bool(taught.hot_context(SAIL).ids))
    assert (shown[0], shown[-1]) == (True, False)
    clock.advance(300)
    taught.prune()
    assert learnt(taught) == []


def test_learnt_cues_are_few_masked_local_and_removable(taught, home, cli):
    for number in range(8):
        taught.hot_context(f"tag the commit for release {number} with {TOKEN}")
        taught.used("release")
    assert len(learnt(taught)) == 5
    assert TOKEN.encode() not in bytes_under(home)
    assert "tag the commit for" not in json.dumps(list(taught.export_records(vectors=True)))
    assert "tag the commit for release 7" in cli("show", "release").out
    assert len(taught.unlearn("release", "tag the commit for release 7")) == 1
    assert "4 learnt cues" in cli("unlearn", "release").out
    assert learnt(taught) == []
    assert taught.check().ok


def test_with_learning_off_no_prompt_is_kept(memory, home):
    memory.store(CHECKLIST, "release")
    save_setting(home, "learn_cues", False)
    assert reached(memory.hot_context(MIXED)) == ["release"]
    assert memory.used("release").learnt == {}
    assert b"zeppelin" not in bytes_under(home)


@pytest.mark.parametrize(
    "how", ["purge the turn", "seal the turn", "purge the note", "seal the note"]
)
def test_a_prompt_that_is_purged_or_sealed_leaves_no_cue_behind(taught, home, how):
    taught.used("release")
    verb, _, which = how.split()
    id = taught.store(MIXED, thread="chat", speaker="user").id if which == "turn" else "release"
    taught.purge(id) if verb == "purge" else taught.set_privacy(id, "P1")
    assert b"zeppelin" not in bytes_under(home)
    assert taught.check().ok


def test_a_secret_that_was_typed_in_a_prompt_goes_from_the_log_when_it_is_stored(taught, home):
    assert taught.hot_context("tag the release commit; my door code is 48213").ids == ["release"]
    taught.store("The door code is 48213.", privacy="P0")
    assert b"48213" not in bytes_under(home)


def test_status_says_how_injection_is_doing(taught, cli):
    for prompt in ("water the office plant", "water the office plant", "how do I boil an egg?"):
        taught.hot_context(prompt)
    taught.used("release")
    found = cli("status", "--json").json["injection"]
    assert (found["prompts"], found["credited"], found["opened"]) == (4, 1, 0)
    assert found["shown"] + found["offered"] == 3
    assert found["share_served"] == found["served"] / 4
    assert found["bytes"] > 300
    assert [(each["id"], each["shown"]) for each in found["never_used"]] == [("plant", 2)]
    assert "Shown and never used" in cli("status").out
