"""Format 1 is released: what was written in it has to stay readable."""

import re
from pathlib import Path

from tests.library.sync.world import sync
from vecmem.sync.sealing import Seal

PAGE = Path(__file__).parents[3] / "docs/remote-format.md"
UID = bytes.fromhex("5f0c2a9e41d7483bb6e1097c3ad4f820")
SEALED = {
    "key": "aec4ce06603439aa",
    "sealed": "Mv/sK5AgD3ZMB1tGPJK+KcL+JwdIztl04b1HFFR6vicixRlFrTxe4xVrgjvi9jvxqKpd"
    "Nev6P3KhWYAUOqjf2Zzv6aJq1EFqA1P4iIZQORJqNgWeHFlQfWEu9QBA1jVXEemCI6Y6",
}


def test_the_documented_file_is_read(folder_world):
    bob, page = folder_world.teammate("bob"), PAGE.read_text(encoding="utf-8")
    file = folder_world.hub.path / re.search(r"`(ann-.*\.jsonl)`", page)[1]
    file.parent.mkdir()
    file.write_text(re.search(r"```jsonl\n(.*?)```", page, re.DOTALL)[1])
    sync(bob)
    note = bob.show("deploy")
    assert (note.text, note.author, note.tags) == ("Deploy with make ship.", "Ann", ("ops",))
    assert [each.text for each in note.history] == ["Deploy with make release."]


def test_a_body_that_was_sealed_in_it_opens(folder_world, monkeypatch):
    monkeypatch.setenv("VECMEM_KEY", "the key of this test, and of no store")
    assert Seal(folder_world.own("laptop")._workspace).open(UID, SEALED)["text"] == "Ill."
