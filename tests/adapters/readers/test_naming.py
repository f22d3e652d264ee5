import json

import pytest

from tests.adapters.transcripts import write
from vecmem.formats.labels import split_cues

BODY = "Sessions expire too early behind the proxy."


def only(memory):
    (note,) = memory.list(all_projects=True)
    return note


@pytest.mark.parametrize(
    ("name", "content", "title"),
    [
        ("1214-login-loop.md", BODY, "1214-login-loop"),
        ("1214-login-loop.md", f"# Login loop\n\n{BODY}", "1214-login-loop"),
        ("1214.md", f"# Login loop\n\n{BODY}", "1214 › Login loop"),
        ("Payments service.md", BODY, "Payments service"),
        ("Payments service.txt", BODY, "Payments service"),
        ("redis.md", BODY, f"redis › {BODY}"),
        ("2026-01-07-retro-meeting.md", BODY, "retro-meeting"),
        ("01-login-loop.md", f"# The login loop\n\n{BODY}", "The login loop"),
        *[(name, BODY, BODY) for name in ("README.md", "CLAUDE.local.md", "2026-01-07.md", "a.md")],
        ("notes.md", f"---\ntitle: Auth\n---\n{BODY}", "Auth"),
        ("notes.md", f"---\ntitle: Auth\n---\n## Expiry\n{BODY}", "Auth › Expiry"),
        ("notes.md", f'---\ntitle: "Auth"\nglobs: *.ts\n---\n{BODY}', "Auth"),
        ("notes.md", f"---\ntitle: Auth <private>NOISE</private>\n---\n{BODY}", "Auth"),
        ("user_auth.md", f"---\nname: a\ndescription: On expiry\n---\n{BODY}", "On expiry"),
        ("bug_77.md", f"---\nname: a\ndescription: On expiry\n---\n{BODY}", "bug_77 › On expiry"),
    ],
)
def test_a_file_gives_a_title_where_it_knows_better(memory, load, name, content, title):
    load(write(name, content))
    assert only(memory).title == title


def test_an_issue_is_found_by_the_number_in_its_files_name(memory, cli):
    for number, subject in enumerate(("cache", "upload", "search", "export", "queue"), 1209):
        write(
            f"issues/{number}-{subject}.md", f"An issue with the {subject}: it hung after a deploy."
        )
    write("issues/1214-login-loop.md", BODY)
    cli("import", "issues")
    assert memory.recall("what happened in issue 1214?")[0].text == BODY


@pytest.mark.parametrize(
    ("name", "header", "cues"),
    [
        ("a.md", "cues:\n  - ship it, please\n  - error: no space", ["ship it, please", "error: no space"]),
        ("a.md", "cues: ship it, cut a release", ["ship it", "cut a release"]),
        ("a.md", 'paths:\n  - "src/**/*.{ts,tsx}"', ["src/**/*.{ts,tsx}"]),
        ("a.md", "paths:\n  - **/*.ts  # all\n  - 'lib/*'\ncues: [deploy]", ["deploy", "**/*.ts", "lib/*"]),
        ("a.md", "description: Only a summary", []),
        ("a.mdc", "description: API style\nglobs: *.ts,src/**/*.{a,b}", ["*.ts", "src/**/*.{a,b}", "API style"]),
        ("a.mdc", "description: >\n  API\n  style\nglobs: [*.ts, *.js]", ["*.ts", "*.js", "API style"]),
        ("a.mdc", 'globs: "*.ts", "*.js"', ["*.ts", "*.js"]),
        ("a.mdc", "description:\nglobs:\nalwaysApply: true", []),
    ],
)  # fmt: skip
def test_front_matter_gives_cues(memory, load, name, header, cues):
    load(write(name, f"---\n{header}\n---\n{BODY}"))
    assert list(only(memory).cues) == cues


@pytest.mark.parametrize("cell", ["a b\nc", "a b; c", "a b, c,", '["a b", "c"]', "['a b', 'c']"])
def test_cues_in_one_string(cell):
    assert split_cues(cell) == ["a b", "c"]


def test_a_table_gives_titles_and_cues(memory, load):
    load(write("a.csv", f'Title,Note,Cues\nExpiry,{BODY},"log in; src/*.{{a,b}}"\n'))
    assert only(memory).title == "Expiry"
    assert only(memory).cues == ("log in", "src/*.{a,b}")


@pytest.mark.parametrize(
    ("name", "giving", "silent"),
    [
        ("a.md", f"---\ncues: [log in]\n---\n{BODY}", f"{BODY} Twice."),
        (
            "a.csv",
            f"id,text,title,cues\na,{BODY},T,log in",
            f"id,text,title,cues\na,{BODY} Twice.,,",
        ),
    ],
)
def test_a_file_takes_back_its_own_cues_and_no_others(memory, load, name, giving, silent):
    load(write(name, giving))
    memory.store(BODY, id=only(memory).id, cues=["log in", "mine"])
    load(write(name, silent))
    assert only(memory).cues == ("mine",)
    assert only(memory).title == BODY
    load(write(name, silent.replace("Twice", "Often")))
    assert only(memory).cues == ("mine",)


@pytest.mark.parametrize(
    "labels",
    [
        {"title": "word " * 100},
        {"cues": ["word " * 100]},
        {"cues": [f"cue {number}" for number in range(60)]},
        {"cues": [{"a": "b", "c": "d"}]},
    ],
)
@pytest.mark.parametrize("name", ["a.md", "a.jsonl"])
def test_an_unfit_title_or_cue_never_costs_the_note(memory, load, name, labels):
    header = "\n".join(f"{key}: {json.dumps(value)}" for key, value in labels.items())
    markdown, record = f"---\n{header}\n---\n{BODY}", json.dumps({"text": BODY} | labels)
    result = load(write(name, markdown if name == "a.md" else record))
    assert BODY in only(memory).text
    assert len(result["notices"]) == 1


def test_a_secret_at_the_cut_of_a_title_is_masked(memory):
    token = "ghp_" + "a1B2" * 9
    result = memory.import_records([{"text": BODY, "title": "x" * 280 + f"={token}"}], embed=False)
    assert "a1B2" not in f"{only(memory).title} {result.notices}"


def test_the_same_section_under_two_names_is_about_two_things(memory, load):
    for name in ("Invoices", "Payments"):
        write(f"services/{name}.md", "## Owner\n\nThe billing team.")
    assert [load("services")["imported"] for _ in range(2)] == [2, 0]
    titles = sorted(note.title for note in memory.list(all_projects=True))
    assert titles == ["Invoices › Owner", "Payments › Owner"]
