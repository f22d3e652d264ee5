"""Which hit comes first, which part of it is given, and whether it is called relevant."""

import math
import random

import pytest

from tests.conftest import ids, relevant
from tests.library.text.test_word_forms import FORMS
from vecmem import Vecmem
from vecmem.recall import relevance

FILLER = "The committee reviewed the quarterly minutes and noted nothing of consequence. "


@pytest.mark.parametrize("opening", ["", "# Minutes\n\n"])
def test_a_last_paragraph_is_found_as_when_it_stands_alone(memory, opening):
    fact = "Nightly snapshots are erased after five weeks."
    memory.store(opening + f"{FILLER * 7}\n\n" * 40 + fact, "minutes")
    for text in ("We keep the keys in a vault.", "Keep pull requests short.", "Lunch is at noon."):
        memory.store(text)
    hit = memory.recall("how long do we keep backups?")[0]
    assert (hit.id, hit.relevant) == ("minutes", True)
    assert (hit.passage, hit.excerpt) == (fact, True)


def test_a_number_in_a_title_beats_many_notes_about_issues(memory):
    memory.import_records(
        {"text": f"What happened with issue {n}: the issue was closed after a review."}
        for n in range(1200, 1212)
    )
    memory.store("Users were sent back to the form for ever.", "it", title="1214-login-loop")
    hit = memory.recall("what happened in issue 1214?")[0]
    assert (hit.id, hit.relevant) == ("it", True)


def test_the_first_hits_are_the_same_at_every_limit(notes):
    rng, words = random.Random(1), "backup database nightly deploy queue slow test staging".split()
    notes.import_records(
        {"text": " ".join(rng.choices(words, k=5)), "thread": str(n // 10), "speaker": "user"}
        for n in range(300)
    )
    for query in ("nightly database backup", "is the staging deploy slow?", "test queue"):
        firsts = {notes.recall(query, limit, reinforce=False)[0].id for limit in (1, 2, 5, 30, 200)}
        assert len(firsts) == 1


def test_a_long_query_finds_the_conversation_whose_turns_hold_its_words_between_them(memory):
    said = {
        "whole": [
            "The exporter crashes now and then.",
            "That comes from the gzip stream, which is closed twice.",
            "So finalize_archive must check the descriptor first.",
            "Done; the manifest checksum matches again.",
        ],
        "one turn": ["The exporter crashes on a large report.", "Use fewer columns.", "Thanks."],
        "other": ["How do I centre a box?", "Use flexbox.", "That works."],
    }
    memory.import_records({"text": t, "thread": name} for name, ts in said.items() for t in ts)
    issue = (
        f"The exporter crashes on a large report\n{FILLER * 20}\n"
        + "at finalize_archive: bad descriptor in gzip stream\nmanifest checksum differs\n" * 3
        + FILLER * 20
    )
    assert memory.recall(issue)[0].thread == "whole"
    unrelated = f"Tooltip flickers in Safari\n{FILLER * 20}\nIt happens when the pointer leaves."
    assert relevant(memory.recall(unrelated)) == []


@pytest.mark.parametrize(("text", "query"), FORMS)
def test_another_form_of_a_word_is_relevant_in_other_languages(memory, text, query):
    memory.import_records([{"id": "it", "text": text}, {"text": "Lunch is at noon."}])
    assert relevant(memory.recall(query)) == ["it"]


def test_keywords_alone_judge_too(notes, home, no_model):
    no_model()
    with Vecmem(home) as offline:
        assert relevant(offline.recall("nightly database backups"))[0] == "db-backups"
        assert relevant(offline.recall("how do I boil an egg for a long time?")) == []


def test_a_store_too_large_to_hold_in_memory_is_judged_alike(notes, monkeypatch):
    query = "how long do we retain DB snapshots?"
    held = notes.recall(query, reinforce=False)
    monkeypatch.setattr("vecmem.recall.resident.UP_TO", 0)
    sampled = notes.recall(query, reinforce=False)
    assert ids(sampled)[0] == ids(held)[0]
    assert sampled[0].probability == pytest.approx(held[0].probability, abs=0.05)


def test_the_signals_of_a_reason_add_up_to_its_probability(notes):
    for reason in notes.hot_context("back up the database", explain=True).reasons:
        odds = sum(reason.signals.values())
        assert 1 / (1 + math.exp(-odds)) == pytest.approx(reason.probability, abs=0.01)


def test_every_kind_of_evidence_has_weights():
    forms = ("note", "fact", "turn")
    kinds = {*forms, *(f"{form} by keywords" for form in forms)}
    assert relevance.fitted().of_signals.keys() == kinds
