"""Imported notes stay current, and nothing that a file does destroys what was done in vecmem."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.adapters.transcripts import ClaudeSession, write
from tests.conftest import bytes_under, git, make_repository
from vecmem import Vecmem
from vecmem.core.config import save_setting
from vecmem.store import meta
from vecmem_adapters.capture.following import follow
from vecmem_adapters.readers import folders
from vecmem_adapters.readers.paths import read_paths
from vecmem_adapters.readers.reading import Reading, Source

PORT = "# Port\n\nStaging listens on 8080 behind the old proxy.\n"
MOVED = PORT.replace("8080", "9090")
LOGS = "# Logs\n\nRotated nightly by a cron job.\n"
OWNER = "# Owner\n\nAna answers for billing.\n"


@pytest.fixture(autouse=True)
def keywords_only(no_model):
    no_model()


@pytest.fixture
def load(cli):
    return lambda *words: cli("import", *words, "--no-embed", "--json").json


@pytest.fixture
def docs(load):
    write("docs/ops.md", PORT + LOGS)
    load("docs")
    return Path("docs")


def stored(memory):
    return memory.list(all_projects=True, sort="oldest")


def current(memory):
    """The texts that a conversation which starts now can be given."""
    assert follow(memory) == []
    return sorted(each.text for each in stored(memory) if not each.retired)


def texts(*sections):
    return sorted(section.removeprefix("# ").strip() for section in sections)


def note(memory, word):
    (found,) = [each for each in stored(memory) if word in each.text]
    return memory.show(found.id, project=found.project)


def test_hot_context_takes_in_an_edit_a_new_file_and_a_deletion(memory, docs, cli):
    write(docs / "ops.md", MOVED)
    write(docs / "team/people.md", OWNER)
    cli("hot-context")
    assert {each.text: each.retired for each in stored(memory)} == {
        texts(MOVED)[0]: False,
        texts(OWNER)[0]: False,
        texts(LOGS)[0]: True,
    }


def test_a_retired_note_is_listed_but_not_recalled_and_comes_back_whole(memory, docs, cli):
    id = note(memory, "cron").id
    memory.store(texts(LOGS)[0], id=id, cues=["disk is full"], pinned=True)
    memory.used([id])
    (docs / "ops.md").unlink()
    assert current(memory) == []
    assert memory.recall("cron job") == []
    assert memory.hot_context().ids == []
    assert memory.recall("cron job", history=True, reinforce=False)[0].retired
    assert "gone from its source" in cli("show", id).out
    write(docs / "ops.md", LOGS)
    assert current(memory) == texts(LOGS)
    back = memory.show(id)
    assert (back.uses, back.cues, back.pinned) == (1, ("disk is full",), True)


def test_import_says_what_it_retires_and_a_dry_run_retires_nothing(memory, docs, load, cli):
    write(docs / "people.md", OWNER)
    load(docs)
    write(docs / "ops.md", PORT)
    (docs / "people.md").unlink()
    assert "Would retire 2 memories" in cli("import", docs, "--dry-run").out
    assert not any(each.retired for each in stored(memory))
    assert [Path(path).name for path in load(docs)["retired_from"]] == ["ops.md", "people.md"]
    assert load(docs)["retired"] == 0
    assert "2 retired" in cli("status").out
    assert load(write(docs / "people.md", OWNER))["restored"] == 1


def test_an_export_keeps_the_mark_and_has_nothing_watched(memory, docs, tmp_path):
    write(docs / "ops.md", PORT)
    follow(memory)
    with Vecmem(tmp_path / "other") as other:
        other.import_records(memory.export_records(), embed=False)
        assert [each.retired for each in stored(other)] == [False, True]
        assert other.watched() == []


def test_storing_a_retired_note_brings_it_back_for_good(memory, docs):
    write(docs / "ops.md", PORT)
    follow(memory)
    assert memory.store(texts(LOGS)[0]).outcome == "restored"
    write(docs / "ops.md", MOVED)
    assert current(memory) == texts(MOVED, LOGS)


def test_a_file_that_is_renamed_and_then_edited_is_one_memory(memory, load):
    load(write("a.md", PORT))
    id = note(memory, "8080").id
    load(Path("a.md").rename("b.md"))
    load(write("b.md", MOVED))
    assert [(each.id, each.text) for each in stored(memory)] == [(id, *texts(MOVED))]


def test_a_file_may_be_moved_and_edited_at_once(memory, docs):
    ids = [each.id for each in stored(memory)]
    (docs / "ops.md").unlink()
    write(docs / "run/book.md", MOVED + LOGS)
    assert current(memory) == texts(MOVED, LOGS)
    assert [each.id for each in stored(memory)] == ids


@pytest.mark.parametrize("other", ["a.md", "z.md"])
def test_a_section_may_move_to_another_file(memory, docs, other):
    id = note(memory, "cron").id
    write(docs / "ops.md", PORT)
    write(docs / other, LOGS)
    assert current(memory) == texts(PORT, LOGS)
    write(docs / other, LOGS.replace("nightly", "weekly"))
    follow(memory)
    assert note(memory, "cron").id == id
    assert "weekly" in note(memory, "cron").text


def test_a_note_in_two_files_lasts_while_either_has_it(memory, docs):
    write(docs / "copy.md", PORT)
    assert current(memory) == texts(PORT, LOGS)
    write(docs / "ops.md", MOVED)
    assert current(memory) == texts(PORT, MOVED)
    write(docs / "copy.md", MOVED)
    assert current(memory) == texts(MOVED)
    (docs / "ops.md").unlink()
    assert current(memory) == texts(MOVED)
    (docs / "copy.md").unlink()
    assert current(memory) == []


def test_switching_branches_keeps_what_was_done_in_vecmem(memory, load, tmp_path):
    api = make_repository(tmp_path / "api")
    os.chdir(api)
    versions = {"other": f"---\ntitle: Ops\ncues: [theirs]\n---\n{MOVED}", "first": PORT + LOGS}
    for branch, content in versions.items():
        git(api, "checkout", "-qb", branch)
        write("docs/ops.md", content)
        git(api, "add", ".")
        git(api, "commit", "-qm", branch)
    load("docs")
    id, here = note(memory, "8080").id, memory.at(api)
    here.store("Staging is on 8081.", id=id, title="Mine", cues=["mine"], pinned=True)
    for _ in range(3):
        git(api, "checkout", "-q", "other")
        assert "9090" in "".join(current(memory))
        git(api, "checkout", "-q", "first")
        assert current(memory) == texts(LOGS, "Staging is on 8081.")
    back = here.show(id)
    assert (back.title, back.cues, back.pinned) == ("Mine", ("mine",), True)
    assert len(back.history) == 2
    assert len(stored(memory)) == 2


SECTIONS = st.lists(st.sampled_from([PORT, MOVED, LOGS, OWNER]), max_size=3, unique=True)
TREES = st.dictionaries(st.sampled_from(["a.md", "b.md", "c/a.md"]), SECTIONS)


def check_out(folder, tree):
    for path in folder.rglob("*.md"):
        if str(path.relative_to(folder)) not in tree:
            path.unlink()
    for name, sections in tree.items():
        if not (folder / name).exists() or (folder / name).read_text() != "".join(sections):
            write(folder / name, "".join(sections))


@settings(max_examples=15)
@given(home_tree=TREES, others=st.lists(TREES, min_size=1, max_size=2))
def test_the_notes_follow_any_tree_and_return_with_the_first(tmp_path, home_tree, others):
    scratch = Path(tempfile.mkdtemp(dir=tmp_path))
    folder = write(scratch / "docs/keep.png", "").parent
    check_out(folder, home_tree)
    with Vecmem(scratch / "home") as memory:
        memory.import_records(read_paths(Reading(memory), [str(folder)]), embed=False)
        before = {each.id: each.text for each in stored(memory)}
        for tree in (*others, home_tree):
            check_out(folder, tree)
            assert current(memory) == texts(*{part for file in tree.values() for part in file})
        assert {each.id: each.text for each in stored(memory) if not each.retired} == before


def test_nothing_is_retired_when_all_that_was_imported_is_gone(memory, docs, load):
    load(write("disk/people.md", OWNER))
    shutil.rmtree(docs)
    shutil.rmtree("disk")
    assert current(memory) == texts(PORT, LOGS, OWNER)


def test_an_empty_folder_on_another_device_is_an_unmounted_disk(memory, docs):
    (watch,) = [watch for watch in memory.watched() if not watch.is_folder]
    (docs / "ops.md").unlink()
    assert folders.was_deleted(watch)
    assert not folders.was_deleted(watch._replace(device="another"))


def test_a_file_that_was_imported_by_name_is_followed_and_its_neighbours_are_not(memory, load):
    load(write("docs/ops.md", PORT))
    write("docs/people.md", OWNER)
    Path("docs/ops.md").unlink()
    assert current(memory) == []
    write("docs/ops.md", MOVED)
    assert current(memory) == texts(MOVED)


@pytest.mark.parametrize("damage", [b"\0\1\2\3" * 50, "# Café é".encode()[:-1]])
def test_a_file_that_cannot_be_read_keeps_its_notes(memory, docs, damage):
    write(docs / "ops.md", damage)
    follow(memory)
    assert current(memory) == texts(PORT, LOGS)
    write(docs / "ops.md", MOVED + LOGS)
    assert current(memory) == texts(MOVED, LOGS)


def test_a_file_is_read_again_in_the_encoding_that_was_named(memory, load):
    load(write("a.md", "Порт 8080.".encode("cp1251")), "--encoding", "cp1251")
    write("a.md", "Порт 9090.".encode("cp1251"))
    assert current(memory) == ["Порт 9090."]


def test_forgotten_and_purged_notes_stay_so_through_a_rename_and_an_edit(memory, docs):
    memory.forget(note(memory, "8080").id)
    memory.purge(note(memory, "cron").id)
    (docs / "ops.md").rename(docs / "new.md")
    assert current(memory) == []
    write(docs / "new.md", MOVED + LOGS.replace("nightly", "weekly"))
    assert current(memory) == []


def test_an_encrypted_note_is_followed_and_stays_encrypted(memory, docs, home, monkeypatch):
    monkeypatch.setenv("VECMEM_KEY", "a key for this test")
    id = note(memory, "8080").id
    memory.set_privacy(id, "P1")
    (docs / "ops.md").unlink()
    write(docs / "new.md", f"---\ncues: [zanzibar]\n---\n{MOVED}")
    write(docs / "rest.md", LOGS)
    follow(memory)
    assert note(memory, "9090").id == id
    assert b"zanzibar" not in bytes_under(home)
    (docs / "new.md").unlink()
    assert current(memory) == texts(LOGS)


def test_notes_stay_in_the_project_that_they_were_imported_into(memory, load, tmp_path):
    write("docs/ops.md", PORT)
    load("docs", "--project", "shop")
    write("docs/people.md", f"---\nproject: other\n---\n{OWNER}")
    follow(memory.at(make_repository(tmp_path / "api")))
    assert [each.project for each in stored(memory)] == ["shop", "shop"]


def test_a_file_that_names_another_project_leaves_the_first(memory, docs):
    write(docs / "ops.md", f"---\nproject: shop\n---\n{PORT}")
    follow(memory)
    assert [each.project for each in stored(memory) if not each.retired] == ["shop"]


def test_a_discovered_memory_folder_is_followed_but_no_conversation(memory, load, tmp_path):
    claude = ClaudeSession(make_repository(tmp_path / "api"))
    claude.add(claude.user("Before."))
    load("--discover")
    claude.add(claude.user("NOISE"))
    write(claude.path.parent / "session/plan.md", "NOISE")
    write(claude.path.parent / "memory/log.md", "## [09:15] User\n\nNOISE")
    write(claude.path.parent / "memory/topic.md", "A topic.")
    assert current(memory) == ["A topic.", "Before."]
    assert note(memory, "topic").project == "api"


def test_with_no_change_no_file_is_opened(memory, docs, monkeypatch):
    (docs / "loop").symlink_to(".")
    write(docs / "photo.png", "NOISE")
    write(docs / ".hidden.md", "NOISE")
    monkeypatch.delattr(Source, "open")
    assert current(memory) == texts(PORT, LOGS)


def test_the_setting_turns_it_off(memory, docs, home):
    save_setting(home, "follow_imports", False)
    write(docs / "ops.md", MOVED)
    assert current(memory) == texts(PORT, LOGS)


def test_once_stops_the_watching(memory, docs, load):
    load(docs, "--once")
    (docs / "ops.md").unlink()
    assert current(memory) == texts(PORT, LOGS)


def as_schema_1_imported(memory, path, section, **more):
    """The record that release 0.1.0's reader gave for a section, in a store that it left."""
    (text,), source = texts(section), str(Path(path).resolve())
    record = {"text": text, "kind": "semantic", "created_at": "2026-01-05T08:00:00Z"}
    record |= {"source": source, "source_key": f"{source}#{text.split()[0]}"}
    memory.import_records([record | more], embed=False)
    with memory._workspace.db.write() as sql:
        meta.put(sql, meta.UNWATCHED, 1_000)


def test_what_the_first_release_imported_is_followed_and_keeps_its_edits(memory):
    path = write("ops.md", f"---\ncues: [deploy]\n---\n{PORT}{LOGS}")
    for section in (PORT, LOGS):
        as_schema_1_imported(memory, path, section)
    id = note(memory, "8080").id
    memory.store("Staging is on 8081.", id=id)
    assert current(memory) == texts(LOGS, "Staging is on 8081.")
    assert memory.show(id).cues == ("deploy",)
    write(path, MOVED)
    assert current(memory) == texts(MOVED)
    write(path, PORT)
    assert current(memory) == ["Staging is on 8081."]


def test_a_title_that_the_first_release_did_not_read_is_no_edit(memory, load):
    as_schema_1_imported(memory, write("1214-ops.md", PORT), PORT)
    assert load("1214-ops.md")["imported"] == 0
    assert note(memory, "8080").title == "1214-ops › Port"


def test_a_file_that_was_deleted_under_the_first_release_is_retired_only_by_import(memory, load):
    write("docs/people.md", OWNER)
    as_schema_1_imported(memory, "docs/ops.md", PORT)
    assert current(memory) == texts(PORT)
    assert load("docs")["retired"] == 1


def test_a_file_that_an_export_only_names_is_never_read(memory):
    as_schema_1_imported(memory, write("ops.md", MOVED), PORT, id="port", auto_id=True)
    assert current(memory) == texts(PORT)
