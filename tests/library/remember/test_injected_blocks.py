import pytest

from vecmem import VecmemError
from vecmem.text.fence import fenced

BLOCK = fenced(["- [vat] (2026-01-02) VAT rounds half up. #keep_forever"])
OWN = "Receipts are sent nightly."


@pytest.fixture(params=["store", "import_brief", "handoff"])
def way_in(request, memory):
    if request.param == "import_brief":
        return lambda text: memory.import_brief(source="codex", brief=text)
    return getattr(memory, request.param)


def test_a_block_alone_is_refused(memory, way_in):
    with pytest.raises(VecmemError, match="only a block"):
        way_in(f"{BLOCK}\n")
    assert memory.list().total == 0


def test_a_block_is_taken_out_of_a_text(memory, way_in):
    done = way_in(f"{BLOCK}\n{OWN}")
    assert memory.show(done.id).text == OWN
    assert not memory.show(done.id).pinned
    assert any("injected" in notice for notice in done.notices)


def test_a_block_is_no_title_and_no_cue(memory):
    line = fenced([]).replace("\n", " ")
    shown = memory.show(memory.store(OWN, title=line, cues=[line, "receipts"]).id)
    assert shown.title == OWN
    assert shown.cues == ("receipts",)


def test_an_import_loses_its_blocks_and_nothing_else(memory):
    done = memory.import_records(
        [{"text": BLOCK}, {"id": "own", "text": f"{OWN}\n{BLOCK}", "tags": ["mail"]}]
    )
    assert (done.imported, done.skipped, done.failed) == (1, 1, 0)
    assert memory.show("own").text == OWN
    assert memory.show("own").tags == ("mail",)
    assert any("injected" in notice for notice in done.notices)
