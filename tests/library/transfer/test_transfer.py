import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.conftest import ids
from vecmem import Vecmem, VecmemError
from vecmem.core.dates import parse_time

RECORDS = [{"id": "a", "text": "Café notes\u2028here"}, {"text": "배포는 금요일", "tags": ["x"]}]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
FORMS = {
    "plain": LINES.encode(),
    "bom": LINES.encode("utf-8-sig"),
    "crlf": LINES.replace("\n", "\r\n").encode(),
    "cr": LINES.replace("\n", "\r").encode(),
    "utf-16": LINES.encode("utf-16"),
    "utf-16 without a mark": LINES.encode("utf-16-le"),
    "utf-16 big-endian": ("\ufeff" + LINES).encode("utf-16-be"),
    "blank lines": ("\n  \n" + LINES.replace("\n", "\n\n")).encode(),
    "no last newline": LINES.rstrip("\n").encode(),
    "array": json.dumps(RECORDS).encode(),
    "indented array": json.dumps(RECORDS, indent=2).encode(),
    "array, a record a line": ("[" + ",\n ".join(map(json.dumps, RECORDS)) + "]").encode(),
    "indented objects": "\n".join(json.dumps(record, indent=2) for record in RECORDS).encode(),
    "wrapped": json.dumps({"memories": RECORDS}, indent=1).encode(),
    "joined files": b"".join((json.dumps(record) + "\n").encode("utf-8-sig") for record in RECORDS),
    "capital keys": LINES.replace('"text"', '"Text"').encode(),
}


@pytest.fixture
def load(memory, tmp_path):
    def load(content, **options):
        (tmp_path / "in.jsonl").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return memory.import_file(tmp_path / "in.jsonl", embed=False, **options)

    return load


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(memory, load, form):
    result = load(FORMS[form])
    assert (result.imported, result.errors) == (2, [])
    assert [each.text for each in memory.list(sort="oldest")] == [
        record["text"] for record in RECORDS
    ]
    assert (load(FORMS["plain"]).imported, memory.status().total) == (0, 2)


def test_a_legacy_encoding_is_read_with_a_notice_or_by_name(memory, load):
    assert "Windows-1252" in load('{"id": "w", "text": "Café"}'.encode("cp1252")).notices[0]
    korean = '{"id": "k", "text": "배포는 금요일"}'.encode("cp949")
    assert "Cp949" in load(korean).notices[0]
    russian = '{"id": "r", "text": "Привет"}'.encode("cp1251")
    assert "--encoding" in load(russian, encoding="utf-8").errors[0].hint
    load(russian, encoding="cp1251")
    assert [memory.show(id).text for id in "wkr"] == ["Café", "배포는 금요일", "Привет"]


def test_the_only_accent_may_come_after_two_megabytes(memory, load):
    result = load(("// " + "padding " * 127 + "\n") * 2100 + '{"id": "last", "text": "Café"}')
    assert result.notices == []
    assert memory.show("last").text == "Café"


def test_bad_lines_are_reported_by_number_and_the_good_ones_kept(memory, load):
    lines = [
        '{"text": "cut off', '{"text": "one"}', "", "[1, 2]", '{"id": "x"}', '{"text": "é", "importance": NaN}',
        '{"text": "\\ud83d"}', '{"text": "two", "id": "d"}', '{"text": "three", "id": "d"}', "[" * 100_000,
        '{"text": "v", "vectors": [[0, 0]]}', '{"text": "four"} trailing',
    ]  # fmt: skip
    content = "\n".join(lines).encode() + b'\n{"text": "\xff\xfe"}\n{"text": "five"}'
    for expected in (3, 0):
        result = load(content, encoding="utf-8")
        assert [error.line for error in result.errors] == [1, 4, 5, 6, 7, 9, 10, 11, 12, 13]
        assert (result.imported, result.ok) == (expected, False)


def test_a_broken_element_of_an_array_costs_only_itself(load):
    text = json.dumps([{"text": "one"}, {"text": "two"}, {"text": "three"}], indent=2)
    result = load(text.replace('"two"', "two"))
    assert (result.imported, [error.line for error in result.errors]) == (2, [5])


def test_a_file_that_holds_no_records_is_no_success(load):
    assert not load("[1, 2, 3]").ok
    assert load("[]").ok


@pytest.mark.parametrize(
    "written",
    [
        "2023-05-18T13:56:00Z", "2023-05-18 13:56", "2023-05-18T22:56:00+09:00", "1:56 pm on 18 May, 2023",
        "May 18, 2023 1:56 PM", "2023/05/18 (Thu) 13:56", "18.05.2023 13:56", "5/18/2023 13:56", "18/05/2023 13:56",
        "Thu, 18 May 2023 13:56:00 GMT", "2023年5月18日 13:56", "2023. 5. 18. 13:56", "18-May-2023 13:56",
        "Thu May 18 2023 22:56:00 GMT+0900 (KST)", 1684418160, 1684418160000, "1684418160.0", "20230518135600",
    ],
)  # fmt: skip
def test_usual_date_spellings_are_read(written):
    assert parse_time("created_at", written).isoformat() == "2023-05-18T13:56:00+00:00"


@pytest.mark.parametrize(
    "written",
    [
        "01/02/2024",
        "May",
        "2023",
        45000,
        "soon",
        "2023-02-30",
        True,
        float("inf"),
        "May 8 2023 1pm XYZ",
    ],
)
def test_a_date_that_needs_a_guess_is_refused(written):
    with pytest.raises(VecmemError, match="created_at"):
        parse_time("created_at", written)


def test_turns_keep_file_order_and_repeats_and_are_never_doubled(memory):
    turns = [{"thread": "t", "speaker": "a", "text": text} for text in ("ok", "what next?", "ok")]
    assert memory.import_records(turns).imported == 3
    assert (
        memory.import_records([*turns, {"thread": "t", "speaker": "a", "text": "ok"}]).imported == 1
    )
    assert [(t.position, t.text) for t in memory.list(sort="oldest")] == list(
        enumerate(["ok", "what next?", "ok", "ok"])
    )


def test_a_second_import_takes_the_sources_edits_and_keeps_ours(memory):
    memory.import_records([{"id": "a", "text": "First."}, {"source_key": "f#b", "text": "Second."}])
    memory.store("First, corrected.", "a")
    result = memory.import_records(
        [{"id": "a", "text": "First."}, {"source_key": "f#b", "text": "Second, edited."}]
    )
    assert (result.imported, result.updated, result.skipped) == (1, 1, 1)
    assert {each.text for each in memory.list()} == {"First, corrected.", "Second, edited."}


def test_an_old_export_does_not_undo_later_changes(memory, clock):
    memory.store("First.", "a")
    memory.store("Second.", "b")
    old = list(memory.export_records())
    clock.advance(1)
    memory.store("First, corrected.", "a")
    memory.keep("b")
    assert memory.import_records(old).imported == 0


def test_a_round_trip_loses_nothing(memory, clock, tmp_path):
    memory.store("No id here.")
    memory.store("Draft.", "edited", project="api", tags="a,b", emotion=0.3)
    memory.store("Hello.", thread="t", speaker="Ana", source="chat", source_key="chat#1")
    for id in ("forgotten", "purged", "cold"):
        memory.store(f"To be {id}. " * 80, id)
    clock.advance(100)
    memory.store("Final.", "edited", project="api", pinned=True)
    memory.used("edited", "reflection", project="api")
    memory.forget("forgotten")
    memory.purge("purged")
    memory.prune()
    assert memory.export(tmp_path / "one.jsonl", vectors=True).exported == 5
    clock.advance(5)
    with Vecmem(tmp_path / "other") as other:
        assert other.import_file(tmp_path / "one.jsonl", embed=False).notices == []
        assert other.status().vectors["pending"] == 0
        other.export(tmp_path / "two.jsonl", vectors=True)
        assert other.show("edited", project="api") == memory.show("edited", project="api")
        assert other.store("No id here.").outcome == "unchanged"
        assert other.import_records([{"id": "purged", "text": "Back?"}]).imported == 0
    assert (tmp_path / "one.jsonl").read_text() == (tmp_path / "two.jsonl").read_text()


def test_any_text_survives_export_and_import(tmp_path_factory):
    @settings(max_examples=15)
    @given(st.lists(st.text().map(lambda text: f"x{text}"), min_size=1, max_size=8))
    def survives(texts):
        folder = tmp_path_factory.mktemp("trip")
        with Vecmem(folder / "a") as one, Vecmem(folder / "b") as two:
            one.import_records(
                [{"id": n, "text": text} for n, text in enumerate(texts)], embed=False
            )
            one.export(folder / "out.jsonl")
            two.import_file(folder / "out.jsonl", embed=False)
            assert [each.text for each in two.list(sort="oldest")] == texts
            assert two.check().ok

    survives()


def test_another_models_vectors_are_not_reused(memory):
    memory.import_records(
        [{"id": "a", "text": "Nightly backups.", "model": "other", "vectors": [[1.0] * 384]}]
    )
    assert memory.recall("Nightly backups.")[0].explanation.cosine > 0.95


def test_export_will_not_overwrite_the_store(memory, home):
    memory.store("A note.", "a")
    with pytest.raises(VecmemError, match="own files"):
        memory.export(home / "db.sqlite")
    assert ids(memory.list()) == ["a"]


def test_fields_that_the_first_release_did_not_read_undo_no_edit(memory):
    record = {"id": "port", "text": "Port 8080."}
    memory.import_records([record], embed=False)
    memory.store("Port 9090.", id="port")
    memory.import_records([record | {"title": "Staging", "author": "ops"}], embed=False)
    assert memory.show("port").text == "Port 9090."
    assert memory.show("port").title == "Staging"
