import os
import signal
import subprocess
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.conftest import EXECUTABLE, bytes_under, ids
from vecmem import VecmemError
from vecmem.core import fields
from vecmem.formats.editable import Editable, parse, render

TEXT = "Staging listens on port 8080."
LABEL = st.text(
    st.characters(exclude_categories=["Cs", "Cc", "Cn"]) | st.sampled_from("-:#'\",[] ")
)


def replacing(old, new):
    return lambda document: document.replace(old, new)


def refused(memory, editor, **options):
    with pytest.raises(VecmemError) as raised:
        memory.edit("port", editor, **options)
    return raised.value


@pytest.fixture
def store(plain):
    plain.store(TEXT, "port", title="The port", tags="ops", cues=["deploy/*.yml"])
    return plain


@given(LABEL, st.lists(LABEL, max_size=3), st.lists(LABEL, max_size=3))
def test_what_is_shown_reads_back_here_and_as_yaml(title, tags, cues):
    labels = fields.title("", title), fields.tags("", tags), fields.cues("", cues)
    document = render(memory := Editable("---\ntitle: not this\n---\n  Text.", *labels))
    assert parse(document) == memory
    header = yaml.safe_load(document.split("\n---\n")[0])
    assert (header["title"] or "", tuple(header["cues"])) == (memory.title, memory.cues)


@pytest.mark.parametrize(
    "header",
    [
        "title: Fix: see #12\ntags: a, b\ncues:\n- *.py\n- ship it, now",
        "# mine\nTitle: 'Fix: see #12'\n\ntags:\n  - a\n  - b\ncues: [*.py, 'ship it, now']",
        'title: >-\n  Fix: see\n  #12\ntags: [a,\n  b]\ncues: []\n  - "*.py"\n  - ship it,\n    now',
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_front_matter_is_read_as_people_type_it(header, line_end):
    document = f"\ufeff---\n{header}\n---\n\nOne.\nTwo.\n\n".replace("\n", line_end)
    labels = "Fix: see #12", ("a", "b"), ("*.py", "ship it, now")
    assert parse(document) == Editable("One.\nTwo.", *labels)


def test_an_edit_is_stored_embedded_and_checked(memory):
    memory.store("Backups are kept for 35 days.", "backups")
    memory.store(TEXT, "port", tags="ops", cues=["deploy"])
    document = "---\ntitle: Retention\ntags: [db]\n---\nBackups are kept for 14 days.\n"
    done = memory.edit("port", lambda _: document)
    assert sorted(done.changed) == ["cues", "tags", "text", "title"]
    assert ids(done.contradiction_warnings) == ["backups"]
    shown = memory.show("port")
    assert (shown.title, shown.tags, shown.cues, shown.place) == ("Retention", ("db",), (), "hot")
    assert [revision.text for revision in shown.history] == [TEXT]
    assert memory.undoable() == []


def test_what_is_left_alone_stays_byte_for_byte(plain):
    plain.store("\n  Odd\r\nspacing.\n\n", "port", tags=["a, b"])
    before = list(plain.export_records())
    assert plain.edit("port", str).outcome == "unchanged"
    assert list(plain.export_records()) == before
    assert plain.edit("port", replacing("title:", "title: New")).changed == ["title"]
    assert plain.show("port").text == before[0]["text"]


def test_without_front_matter_only_the_text_changes(store):
    assert store.edit("port", lambda _: "It is 9090.\n").changed == ["text"]
    assert store.show("port").tags == ("ops",)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("tags:", "tgas:", "tgas"),
        ("[ops]", "[ops", "does not end"),
        ("---\nStaging", "Staging", "not closed"),
        ("The port", "long " * 99, "over the limit"),
        (TEXT, " ", "blank"),
        ("cues:", "tags: []\ncues:", "twice"),
    ],
)
def test_a_bad_edit_changes_nothing_and_can_be_resumed(store, old, new, cause):
    before = list(store.export_records())
    problem = refused(
        store, lambda document: document.replace(old, new).replace("deploy/", "zebra/")
    )
    assert cause in problem.message
    assert "--resume" in problem.hint
    assert list(store.export_records()) == before
    resumed = []
    store.edit("port", lambda document: resumed.append(document) or "Mended.", resume=True)
    assert "zebra/" in resumed[0]
    assert refused(store, str, resume=True).code == "not_found"


def test_a_change_meanwhile_is_not_overwritten(store):
    def slowly(field, value):
        def editor(document):
            store.store(**{"text": store.show("port").text, "id": "port", field: value})
            return document.replace("Staging", "Testing")

        return editor

    assert refused(store, slowly("text", "Staging is on 9090.")).code == "changed_meanwhile"
    assert store.show("port").text == "Staging is on 9090."
    store.edit("port", slowly("tags", "theirs"))
    assert (store.show("port").text, store.show("port").tags) == (
        "Testing is on 9090.",
        ("theirs",),
    )


def test_an_edit_does_not_bring_back_what_is_purged_meanwhile(store, home):
    problem = refused(store, lambda document: (store.purge("port"), document + "More.")[1])
    assert problem.code == "not_found"
    assert b"listens" not in bytes_under(home)


@pytest.mark.parametrize("when", ["before", "during", "after"])
def test_the_unsaved_edit_of_an_encrypted_memory_is_encrypted(store, home, when):
    def seal(now):
        if now == when:
            store.set_privacy("port", "P1")

    seal("before")
    refused(store, lambda document: seal("during") or document.replace("tags", "zebra"))
    seal("after")
    assert b"listens" not in bytes_under(home)
    assert b"zebra" not in bytes_under(home)
    store.edit("port", replacing("zebra: [ops]", "tags: [new]"), resume=True)
    assert store.show("port").tags == ("new",)


def test_a_secret_is_masked_whether_or_not_the_edit_is_saved(store, home):
    token = "ghp_" + "a1B2c3D4e" * 4
    refused(store, replacing("tags", token))
    assert store.edit("port", replacing("8080", token)).masked
    assert token.encode() not in bytes_under(home)
    store.purge("port")
    assert b"listens" not in bytes_under(home)


def test_an_undoable_edit_keeps_its_text_in_the_history(store):
    assert store.edit("port", replacing("8080", "9090"), undoable=True).batch == store.undo().batch
    assert store.show("port").text == TEXT
    assert [each.text for each in store.show("port").history] == [TEXT.replace("8080", "9090")]


def script(body):
    path = Path("my editor").resolve()
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o700)
    return str(path)


def test_the_editor_is_the_users_own(store, cli, monkeypatch):
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", "no-such-editor")
    assert cli("edit", "port", "--json").json["error"] == "no_editor"
    monkeypatch.setenv("VISUAL", "sed -i.bak 's/8080/9090/'")
    assert "Updated port" in cli("edit", "port").out
    monkeypatch.setenv("VISUAL", script('echo Given up. >> "$1"; exit 1'))
    assert cli("edit", "port", "--json").json["error"] == "cancelled"
    assert store.show("port").text == TEXT.replace("8080", "9090")
    assert list(store.home.glob(".editing-*")) == []


@pytest.mark.parametrize("ending", ["true", "kill -TERM $PPID", "kill -KILL $PPID"])
def test_the_editors_copy_of_private_text_is_removed(store, cli, tmp_path, ending):
    store.set_privacy("port", "P1")
    (runtime := tmp_path / "runtime").mkdir()
    editor = script(f'cp "$1" "$1.swp"; ls -ld "$1" "${{1%/*}}" > seen; {ending}')
    variables = os.environ | {"VISUAL": editor, "XDG_RUNTIME_DIR": str(runtime)}
    code = subprocess.run(
        [EXECUTABLE, "edit", "port"], env=variables, capture_output=True
    ).returncode
    assert [line[:10] for line in Path("seen").read_text().splitlines()] == [
        "drwx------",
        "-rw-------",
    ]
    if code == -signal.SIGKILL:
        cli("list")
    assert list(runtime.iterdir()) == []


@pytest.mark.parametrize(("title", "disputed"), [("billing-api", ["old"]), ("search-api", [])])
def test_an_edit_is_judged_under_its_title(memory, title, disputed):
    memory.store("It listens on port 5433.", "old", title="billing-api")
    memory.store("Nothing yet.", "new", title=title)
    done = memory.edit("new", replacing("Nothing yet.", "It listens on port 5432."))
    assert [warning.id for warning in done.contradiction_warnings] == disputed
