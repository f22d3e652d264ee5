"""What can be wrong with a folder and its files."""

import json
import shutil
import zlib

import pytest

from tests.library.sync.world import EVERY, settle, sync, texts
from vecmem import VecmemError
from vecmem.core.jsonable import dumps, to_json
from vecmem.sync import folder_files
from vecmem.sync.seam import Audience, Change, Event

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
NOTE = {"id": "note", "text": "Words.", "created_at": "2026-03-02T12:00:00Z"}


@pytest.fixture
def sent(folder_world):
    """A machine that has not synced yet, and a file of three notes that waits for it."""
    a, b = folder_world.own("laptop"), folder_world.own("desktop")
    a.import_records([{"id": id, "text": f"Note {id}."} for id in ("one", "two", "three")])
    sync(a)
    (file,) = folder_world.hub.path.rglob("*.jsonl")
    return b, file


def failure(memory):
    (found,) = memory.sync().remotes[0].failures
    return found


def put(
    world,
    *bodies,
    uid=None,
    event=Event.MEMORY,
    epoch=0,
    writer="eve",
    owner="eve",
    audience=Audience.TEAM,
):
    """Changes that no vecmem has written."""
    lines = [
        folder_files.to_line(Change(uid or bytes([n]) * 16, event, epoch, writer, owner, body))
        for n, body in enumerate(bodies, 1)
    ]
    (folder := world.hub.path / "eve-00000000").mkdir(exist_ok=True)
    name = f"20260302-120000-{len(list(folder.iterdir())):016}.jsonl"
    (folder / name).write_bytes(folder_files.to_file(audience, lines))


def test_a_file_cut_anywhere_is_half_written_and_is_read_once_it_is_whole(sent):
    memory, file = sent
    whole = file.read_bytes()
    for length in range(len(whole) - 1):
        (problem,) = folder_files.read(whole[:length], "file").problems
        assert problem.code == "half_written", length
    file.write_bytes(whole[:-40])
    assert str(file) in failure(memory).message
    assert sorted(texts(memory)) == ["one", "two"]
    file.write_bytes(whole)
    assert sync(memory).pulled == 1
    assert memory.remotes()[0].failure is None


def test_a_damaged_line_is_named_and_the_rest_goes_on(sent):
    memory, file = sent
    whole = file.read_bytes()
    file.write_bytes(whole.replace(b"Note two", b"Note too"))
    assert f"{file}, line 3, is damaged" in failure(memory).message
    assert sorted(texts(memory)) == ["one", "three"]
    assert "line 3" in " ".join(memory.status().attention)
    file.write_bytes(b"\xef\xbb\xbf" + whole.replace(b"\n", b"\r\n"))
    sync(memory)
    assert texts(memory)["two"] == "Note two."


def test_a_newer_format_is_named_and_left_alone(sent):
    memory, file = sent
    newer = file.read_bytes().replace(b'"vecmem": 1', b'"vecmem": 2')
    file.write_bytes(newer)
    memory.store("Mine.", "mine")
    found = failure(memory)
    assert found.error == "newer_format"
    assert "upgrade vecmem" in found.hint
    assert memory.remotes()[0].waiting == 0
    assert file.read_bytes() == newer


def test_other_files_links_and_conflicted_copies_do_no_harm(sent, tmp_path):
    memory, file = sent
    for stray in (file.parent / ".DS_Store", file.parents[1] / "README.md"):
        stray.write_text("x")
    copy = shutil.copy(file, file.with_stem(f"{file.stem} (conflicted copy)"))
    outside = shutil.copy(file, tmp_path / "outside")
    file.with_name("20260101-000000-0000000000000000.jsonl").symlink_to(outside)
    assert sync(memory).pulled == 3
    memory.purge("two")
    sync(memory)
    assert b"Note two" not in copy.read_bytes()
    assert b"Note two" in outside.read_bytes()


def test_a_missing_folder_loses_nothing_and_a_full_sync_fills_a_new_one(sent, folder_world):
    memory, _ = sent
    sync(memory)
    shutil.rmtree(folder_world.hub.path)
    memory.store("Written meanwhile.", "four")
    assert failure(memory).error == "unreachable"
    assert memory.remotes()[0].waiting == 1
    folder_world.hub.path.mkdir()
    assert memory.sync(full=True).pushed == 4
    assert sync(folder_world.own("third")).pulled == 4


def test_ones_own_notes_are_never_written_into_a_teams_folder(folder_world):
    own = folder_world.own("laptop")  # while the folder is still empty
    ann = folder_world.teammate("ann")
    ann.store("Shared.", "shared")
    ann.share("shared")
    sync(ann)
    own.store("The quokka.")
    assert failure(own).error == "wrong_audience"
    assert b"quokka" not in folder_world.hub.everything()
    with pytest.raises(VecmemError, match="holds a team's memories"):
        folder_world.own("desktop")


def test_two_projects_in_one_folder_stay_apart(folder_world):
    ann = folder_world.teammate("ann")
    bob = folder_world.teammate("bob", folder_world.machine("bob", "https://example.org/other"))
    ann.store("Of the shop.", "shop")
    ann.share("shop")
    assert sync(ann, bob).pulled == 0


@pytest.mark.parametrize(
    "bad",
    [
        {"text": "x" * (2 << 20)},
        {"text": None},
        {"id": TOKEN},
        {"id": None},
        {"privacy": "P2"},
        {"thread": "t"},
        {"importance": 7},
        {"stamps": {"text": "f" * 24}},
        {"stamps": []},
        {"after": [1]},
        {"superseded": [{"by": "nobody"}]},
        {"history_since": "never"},
    ],
)
def test_a_change_that_breaks_a_rule_is_passed_over(folder_world, bad):
    bob = folder_world.teammate("bob")
    put(folder_world, NOTE | {"id": "bad"} | bad, NOTE)
    assert "line 2, was passed over" in failure(bob).message
    assert texts(bob, history=True) == {"note": "Words."}


def test_a_teammates_memory_is_masked_and_cannot_pin_itself_or_leave_the_project(folder_world):
    bob = folder_world.teammate("bob")
    wishes = {"pinned": True, "unmasked": True, "use_log": [{"at": "2026-03-02"}], "project": None}
    wishes |= {"importance": 1, "emotion": 1, "tags": ["handoff"], "touched_at": "2030-01-01"}
    put(folder_world, NOTE | wishes | {"text": f"Use {TOKEN}.", "stamps": {"pinned": "1" * 24}})
    sync(bob)
    note = bob.show("note")
    assert (note.pinned, note.uses, note.project, note.author) == (False, 0, "shop", "eve")
    assert TOKEN not in note.text
    assert bob.hot_context().ids == []


def only_uid(world):
    (file,) = world.hub.path.rglob("*.jsonl")
    return bytes.fromhex(json.loads(file.read_text().splitlines()[1])["uid"])


@pytest.fixture
def shared(folder_world):
    bob = folder_world.teammate("bob")
    bob.store("Mine.", "mine")
    bob.share("mine")
    sync(bob)
    return bob, only_uid(folder_world)


def test_a_teammate_cannot_purge_a_shared_memory_or_put_it_before_a_global_one(
    folder_world, shared
):
    bob, uid = shared
    bob.store("My own ports.", "ports", project=None)
    put(folder_world, {}, uid=uid, event=Event.PURGED, epoch=2**62)
    put(folder_world, NOTE | {"id": "ports", "stamps": {"id": "1" * 24}}, uid=uid, owner="bob")
    sync(bob)
    assert sorted(texts(bob).values()) == ["Mine.", "My own ports."]
    assert bob.show("ports").text == "My own ports."


@pytest.mark.parametrize("level", ["P3", "P2", "P0"])
def test_no_name_in_a_file_reaches_a_memory_that_was_taken_back(folder_world, shared, level):
    bob, uid = shared
    bob.share("mine", undo=True)
    bob.store("The quokka.", "mine", privacy=level)
    sync(bob)
    body = NOTE | {"stamps": {"text": "1" * 24, "privacy": "1" * 24}}
    for writer, owner in (("eve", "eve"), ("eve", "bob"), ("bob", "bob")):
        put(folder_world, body, uid=uid, epoch=2**61, writer=writer, owner=owner)
        sync(bob)
    put(folder_world, {}, uid=uid, event=Event.PURGED, epoch=2**62, writer="bob", owner="bob")
    sync(bob)
    assert bob.sync(full=True).ok
    assert sync(bob).pushed == 0
    note = bob.show("mine", private=True)
    assert (note.text, note.privacy, note.shared_with) == ("The quokka.", level, ())
    assert b"quokka" not in folder_world.hub.everything()


def test_a_plain_file_cannot_make_a_store_reveal_what_it_encrypted(folder_world):
    own = folder_world.own("laptop")
    own.store("The quokka is ill.", "vet", privacy="P1")
    sync(own)
    body = NOTE | {"stamps": {"text": "1" * 24, "privacy": "1" * 24}}
    put(folder_world, body, uid=only_uid(folder_world), audience=Audience.MINE)
    settle(own)
    assert [each.privacy for each in own.list(**EVERY)] == ["P1"]
    assert b"quokka" not in folder_world.hub.everything()


ODD = (
    None, True, -1, 2**70, 1e308, "", " ", "\0", "\x1b[2J\n", "\ud800", "x" * 5_000, [], [[]], {},
    [None], [{}], {"a": {}}, "0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00", "3" + "f" * 23, "0" * 24,
    "01" * 16, ["01" * 16],
)  # fmt: skip
WHEN, PROJECT = "2026-03-02T12:00:00Z", {"uid": "07" * 16, "name": "shop", "origin": "x.org/shop"}
FULL = NOTE | {
    "author": "eve", "kind": "procedural", "privacy": "P3", "title": "Title", "cues": ["cue"],
    "tags": ["tag"], "source": "a.md", "importance": 0.4, "emotion": 0.1, "pinned": False,
    "thread": None, "position": None, "speaker": "eve", "unmasked": False, "forgotten_at": None,
    "retired_at": None, "edited_at": WHEN, "touched_at": WHEN, "project": PROJECT,
    "superseded": [{"by": "02" * 16, "at": WHEN, "within": None}], "auto_id": True,
    "history": [{"text": "Before.", "replaced_at": WHEN}], "history_since": WHEN,
    "use_log": [{"at": WHEN, "layer": "explicit", "weight": 1}], "after": ["1" * 24],
    "stamps": {"text": "2" * 24, "superseded": "2" * 24}, "split_from": ["03" * 16],
}  # fmt: skip


def spoilt(value):
    """Each way to put one odd value in it."""
    yield from ODD
    if isinstance(value, dict):
        yield from (value | {name: odd} for name in value for odd in spoilt(value[name]))
    elif isinstance(value, list):
        yield from ([odd] for odd in spoilt(value[0]))


@pytest.mark.parametrize("audience", Audience)
@pytest.mark.parametrize("stride", [23, pytest.param(1, marks=pytest.mark.slow)])
def test_no_value_in_any_field_stops_a_sync_or_spoils_the_store(folder_world, audience, stride):
    memory = folder_world.teammate("bob") if audience == "team" else folder_world.own("bob")
    change = {"event": "memory", "body": FULL, "writer": "eve", "owner": "eve", "epoch": 0}
    lines = []
    for n, odd in enumerate([change, *list(spoilt(change))[len(ODD) :: stride]], 1):
        head = json.dumps(odd | {"uid": f"{n:032x}"}).encode()[:-1]
        lines.append(b'%s, "crc32": "%08x"}' % (head, zlib.crc32(head)))
    (folder := folder_world.hub.path / "eve-00000000").mkdir()
    (folder / f"20260302-120000-{0:016}.jsonl").write_bytes(folder_files.to_file(audience, lines))
    for full in (False, True):
        (done,) = memory.sync(full=full, embed=False).remotes
        assert {each.error for each in done.failures} == {"damaged_record"}
        assert done.waiting == 0
    found = memory.list(**EVERY)
    assert "Words." in [each.text for each in found]
    for each in found:
        dumps(to_json(memory.show(each.id, project=each.project))).encode()
    memory.status(), memory.hot_context("words"), memory.recall("words"), memory.conflicts()
    assert memory.check().ok


@pytest.mark.parametrize(
    ("location", "message"),
    [
        ("git@example.org:me/notes.git", "a folder on this machine"),
        ("https://example.org/notes", "a folder on this machine"),
        ("../home/remote", "in the data folder"),
        ("no/such/parent", "No such file"),
        (".git/HEAD", "is a file"),
        (" ", "blank"),
    ],
)
def test_a_location_that_is_no_folder_is_refused(folder_world, location, message):
    memory = folder_world.machine("laptop")
    with pytest.raises(VecmemError, match=message):
        memory.add_remote("own", location, "mine")
    assert not memory.remotes()
