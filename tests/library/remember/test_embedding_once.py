"""A text goes through the model once, though it is both indexed and checked for contradictions."""

import pytest

from tests.conftest import ids
from vecmem.conflicts.detection import CHUNKS_CHECKED
from vecmem_models.embedder import Embedder

OLD, NEW = "The API listens on port 8080.", "The API listens\non port 9090."


@pytest.fixture
def embedded(memory, monkeypatch):
    """The texts that reach the real embedder once the store holds OLD."""
    memory.store(OLD, "old")
    texts, embed = [], Embedder.embed

    def counting(self, given, **options):
        texts.extend(" ".join(text.split()) for text in given)
        return embed(self, given, **options)

    monkeypatch.setattr(Embedder, "embed", counting)
    return texts


@pytest.mark.parametrize("dry_run", [False, True])
@pytest.mark.parametrize("privacy", ["P3", "P1", "P0"])
def test_a_new_text_is_embedded_once(memory, embedded, privacy, dry_run):
    stored = memory.store(NEW, privacy=privacy, dry_run=dry_run)
    assert embedded == ["The API listens on port 9090."]
    assert ids(stored.contradiction_warnings) == ["old"]


@pytest.mark.parametrize("dry_run", [False, True])
def test_an_edit_is_embedded_once(memory, embedded, dry_run):
    memory.store("Lunch is at noon.", "old", dry_run=dry_run)
    assert embedded == ["Lunch is at noon."]


@pytest.mark.parametrize("dry_run", [False, True])
@pytest.mark.parametrize("archived", [False, True])
def test_a_known_text_is_not_embedded_again(clock, memory, embedded, archived, dry_run):
    if archived:
        clock.advance(400)
        assert memory.prune().archived == 1
    assert memory.store(OLD, "old", dry_run=dry_run).outcome == "unchanged"
    assert embedded == []


@pytest.mark.parametrize("privacy", ["P3", "P1"])
def test_each_passage_of_a_long_text_is_embedded_once(memory, embedded, privacy):
    text = " ".join(f"Item {n} of the minutes notes nothing." for n in range(120))
    memory.store(text, privacy=privacy)
    assert len(embedded) > CHUNKS_CHECKED
    assert sorted(" ".join(embedded).split()) == sorted(text.split())


def test_a_text_in_mixed_scripts_is_looked_for_by_the_words_that_the_model_reads(memory, embedded):
    memory.store("The API port 포트 is 9090.")
    assert embedded == ["The API port 포트 is 9090.", "The API port is 9090."]
