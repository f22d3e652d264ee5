import base64
import random

import pytest

from tests.adapters.transcripts import write

BODY = "Jobs retry twice."
ENCODED = base64.encodebytes(random.Random(0).randbytes(300)).decode()


@pytest.fixture
def note(load, stored):
    """The one memory that a file makes."""

    def imported(content, name="a.md"):
        assert load(write(name, content))["ok"]
        (only,) = stored().values()
        return only

    return imported


@pytest.mark.parametrize(
    "header",
    [
        '---\ndate created: 2024-05-06\ntags: [a, b]\nproject: "shop"\n---',
        "---\nCreated At: May 6, 2024\ntags: #a #b\nproject: shop\nlayout: x: y\n---",
        "---\n# mine\nslug: @a\npubDate: '2024-05-06'\ntags:\n  - a\n  - b\nproject: 'shop'\n---",
        "---\n\tdate:2024-05-06\n\ttags:a,b\n\tproject: shop\n---",
        '+++\ndate = 2024-05-06\ntags = ["a", "b"]\nproject = "shop"\n+++',
    ],
)
def test_front_matter_as_people_write_it(note, header):
    found = note(f"{header}\n{BODY}")
    assert (found.text, found.tags, found.project) == (BODY, ("a", "b"), "shop")
    assert f"{found.created_at:%F}" == "2024-05-06"


def test_a_no_break_space_sets_off_a_value_or_a_heading(note):
    found = note(f"---\nproject:\xa0shop\n---\n#\xa0Queue\n{BODY}")
    assert (found.text, found.project) == (f"Queue\n\n{BODY}", "shop")


def test_prose_between_two_rules_is_no_front_matter(note):
    assert "Keep in mind: jobs retry." in note("---\nKeep in mind: jobs retry.\n---\n").text


def test_a_hash_in_a_description_is_no_comment(note):
    found = note(f"---\nname: a\ndescription: it's shipped in #882\ntype: project\n---\n{BODY}")
    assert found.title == "it's shipped in #882"


def test_facts_in_front_matter_are_kept_and_a_status_marks_every_section(load, stored):
    header = "status: superseded\nowners: [Ana, Bo]\nsidebar_position: 2"
    load(write("a.md", f"---\n{header}\n---\n## Why\nSpeed.\n## What\nMongoDB."))
    load(write("b.md", "---\nposition: lead\nweight: 2\n---\n"))
    assert list(stored()) == [
        "What\n\nMongoDB.\n\nstatus: superseded",
        "Why\n\nSpeed.\n\nstatus: superseded\nowners: Ana, Bo",
        "position: lead",
    ]


def test_marks_in_front_matter_apply_when_the_file_changes_them(memory, note):
    marked = "---\nprivacy: personal\nimportance: 0.9\npinned: true\n---\n"
    found = note(marked + BODY)
    assert (found.privacy, found.importance, found.pinned) == ("P2", 0.9, True)
    memory.store(BODY, id=found.id, importance=0.2)
    found = note(marked.replace("personal", "P4") + BODY + " Always.")
    assert (found.privacy, found.importance, found.pinned) == ("P2", 0.2, True)
    found = note(f"---\nprivacy: P1\n---\n{BODY}")
    assert (found.privacy, found.pinned) == ("P1", False)


def test_a_secret_note_is_stored_once_and_never_in_plain(load, stored):
    path = write("a.md", f"---\nprivacy: P0\n---\n{BODY}")
    assert [load(path)["imported"] for _ in range(2)] == [1, 0]
    assert list(stored()) == []
    assert list(stored(private=True)) == [BODY]


def test_a_mark_that_is_not_understood_is_named(load, stored):
    assert "privacy must be" in load(write("a.md", f"---\nprivacy: high\n---\n{BODY}"))["message"]
    assert list(stored()) == []
    result = load(write("a.md", f"---\nimportance: high\n---\n{BODY}"))
    assert "importance must be" in result["notices"][0]


def test_a_note_with_a_name_and_a_description_is_no_topic_file(load, stored):
    load(write("a.md", "---\nname: Release\ndescription: How\n---\n## Tag\nA.\n## Publish\nB."))
    assert [each.title for each in stored().values()] == ["Release › Publish", "Release › Tag"]


def test_an_index_line_whose_file_is_gone_is_no_note(note):
    write("topic.md", "")
    index = f"- [A](topic.md) — NOISE\n- [B](gone.md) — NOISE\n{BODY}"
    assert note(index, "MEMORY.md").text == BODY


@pytest.mark.parametrize(
    "title",
    ["[1.2.0] - 2024-05-06", "Notes of 6 May 2024", "May 6th, 2024", "2024년 5월 6일 회의",
     "06.05.2024", "standup 20240506"],
)  # fmt: skip
@pytest.mark.parametrize("place", ["heading", "name"])
def test_a_heading_or_a_name_gives_the_date(note, title, place):
    found = note(f"## {title}\n{BODY}") if place == "heading" else note(BODY, f"{title}.md")
    assert f"{found.created_at:%F}" == "2024-05-06"


@pytest.mark.parametrize(
    "title", ["Due on the 2099-05-06", "Since May 2024", "On 05/06/2024", "v1.2024.5.6"]
)
def test_a_heading_that_names_no_one_past_day_gives_none(note, title):
    assert note(f"## {title}\n{BODY}").created_at.year not in (2024, 2099)


def test_a_comment_stays_only_in_code(note):
    code = "```html\n<!-- keep -->\n```\n\n    <!-- this too -->"
    assert note(f"<!-- NOISE -->\n{code}\n\n<!--\nNOISE\n-->\n").text == code


def test_a_placeholder_is_no_private_span(note):
    text = "Run ssh -i <private key file>. <private>NOISE</private>Use <private ip> then."
    assert note(f"{text}<private for me>NOISE</private>").text == text.replace(
        "<private>NOISE</private>", ""
    )


def test_a_private_span_that_is_never_closed_is_named(load, stored):
    result = load(write("a.md", f"{BODY} <private>NOISE\n## More\nNOISE"))
    assert list(stored()) == [BODY]
    assert "never closed" in result["notices"][0]


@pytest.mark.parametrize(
    ("name", "content", "what"),
    [
        ("a.txt", r"{\rtf1\ansi Hello\par}", "RTF"),
        ("a.html", "<p>Hello</p>", "web page"),
        ("a.md", "<!DOCTYPE html><html>Hello</html>", "web page"),
        ("a.enex", '<?xml version="1.0"?><note/>', "XML"),
        ("a.eml", "From: a@example.org\nMIME-Version: 1.0\n\nSGVsbG8=", "e-mail"),
        ("a.ipynb", '{"cells": []}', "JSON"),
        ("a.txt", ENCODED, "encoded data"),
    ],
)
def test_markup_and_encoded_data_are_refused(load, name, content, what):
    assert what in load(write(name, content))["message"]


def test_a_pasted_picture_is_left_out(note):
    picture = f"![a](data:image/png;base64,{''.join(ENCODED.split())})"
    assert note(f"{BODY} {picture}").text == f"{BODY} ![a](data:image/png;base64,…)"


@pytest.mark.parametrize(
    ("names", "text"),
    [
        (("Mail service.md", "Cart service.md"), BODY),
        (("Mail service.md", "Cart service.md"), f"## Owner\n{BODY}"),
        (("mail-service.md", "cart-service.txt"), BODY),
    ],
)
def test_files_whose_names_are_their_only_titles_are_two_memories(memory, load, names, text):
    for name in names:
        write(f"notes/{name}", text)
    assert [load("notes")["imported"] for _ in range(2)] == [2, 0]
    assert sorted(each.title.lower()[:4] for each in memory.list()) == ["cart", "mail"]
