"""What a note says of itself, above its text or in its path."""

import pytest

from tests.adapters.transcripts import write


@pytest.mark.parametrize(
    "opening",
    [
        "<!-- markdownlint-disable -->\n---\ndate: 2024-05-06\ntags: [a, b]\n---",
        "---\n$schema: x\ndate: 2024-05-06\ntags: [a, b]\n---",
        '---\n{"date": "2024-05-06", "tags": ["a", "b"]}\n---',
        "---\ndate: 2024-05-06\ntags: [a, b\n---",
    ],
)
def test_front_matter_is_not_stored_as_text(load, stored, opening):
    load(write("a.md", f"{opening}\nUse tabs."))
    (note,) = stored().values()
    assert note.text.startswith("Use tabs.")
    assert note.tags == ("a", "b")
    assert f"{note.created_at:%F}" == "2024-05-06"


@pytest.mark.parametrize(
    ("level", "body"),
    [
        ("[P1]", "One."),
        ("P1", "One.\n§\nTwo."),
        ("P1", "## [10:00] User\nOne.\n## [10:01] Assistant\nTwo."),
        ("P1", "# Session: 2026-03-01 10:00\n## Conversation Summary\nuser: One.\n"),
    ],
)
def test_privacy_holds_in_every_kind_of_markdown(load, stored, level, body):
    load(write("a.md", f"---\nprivacy: {level}\n---\n{body}"))
    assert "One." in stored()
    assert {note.privacy for note in stored().values()} == {"P1"}


def test_a_type_and_a_number_are_facts(load, stored):
    write("n/a.md", "---\ntype: decision\nid: ADR-7\n---\nOne.")
    write("n/b.md", "---\ntype: page\nid: intro\n---\nTwo.")
    load("n")
    assert list(stored()) == ["One.\n\ntype: decision\nid: ADR-7", "Two."]


def test_a_note_that_names_its_project_is_no_topic_of_claude_codes(load, stored):
    load(write("a.md", "---\nname: A\ndescription: B\ntype: reference\nproject: shop\n---\nC."))
    assert [note.project for note in stored().values()] == ["shop"]


@pytest.mark.parametrize(
    ("name", "text", "is_dated"),
    [
        ("a.md", "# Meeting\n\nDate: May 6, 2024\n\n## Outcome\n\nPostgres.", True),
        ("a.md", "# ADR 1\n\n* **Date:** 2024-05-06", True),
        ("diary/2024/05/06.md", "Postgres.", True),
        ("202405061230 storage.md", "Postgres.", True),
        ("a.md", "# Log\n\nAll.\n\n## First\n\nDate: 2024-05-06", False),
    ],
)
def test_a_date_in_a_notes_opening_or_its_path(load, stored, name, text, is_dated):
    load(write(name, text))
    assert {f"{note.created_at:%F}" == "2024-05-06" for note in stored().values()} == {is_dated}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.enex", "<en-export><note/></en-export>", "XML"),
        ("a.txt", '[{"a": 1}]', "JSON"),
        ("a.md", "version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 1", "Git LFS"),
    ],
)
def test_data_is_not_taken_for_a_note(load, name, text, cause):
    assert cause in load(write(name, text))["message"]


def test_a_drawing_is_left_out_of_its_note(load, stored):
    load(write("a.md", "The queue.\n\n## Drawing\n```compressed-json\nN4KA\n\nkAR=\n```\n"))
    assert list(stored()) == ["The queue."]
