import json
from datetime import datetime

import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from tests.adapters.exports import workbook, zipped
from tests.adapters.transcripts import as_lines, write


def times(stored):
    return [f"{each.created_at:%F %R}".removesuffix(" 00:00") for each in stored().values()]


def dated(*dates):
    return write("a.csv", "text;date\n" + "".join(f"t{n};{d}\n" for n, d in enumerate(dates)))


@pytest.mark.parametrize(
    "table",
    [
        "Jobs retry twice,2024-05-06,note\nLogs are kept,2024-05-07,fact\n",
        "Jobs retry twice,note\nLogs are kept,rule\n",
        "Tabs,rule\nLint,note\nShip,rule\n",
        "1,text\n2,image\n",
        "fact,Use tabs\nnote,Run lint\n",
        "Mina,memory,Uses tabs\nJo,cpu,Runs hot\n",
    ],
)
def test_a_row_of_data_is_not_taken_for_the_header(load, table):
    assert "no column is headed text" in load(write("a.csv", table))["message"]


@pytest.mark.parametrize("table", ["Who said it,Note\nAna,Use tabs\n", "Note,2024\nUse tabs,3\n"])
def test_a_header_may_have_words_and_years_in_it(load, stored, table):
    load(write("a.csv", table))
    assert list(stored()) == ["Use tabs"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "Title,Content\nStaging,443\nLive,443\n"),
        ("a.csv", "Summary,Body\nStaging,443\nLive,443\n"),
        ("a.csv", "subject,text\nStaging,443\nLive,443\n"),
        ("a.jsonl", as_lines({"title": each, "body": "443"} for each in ("Staging", "Live"))),
    ],
)
def test_another_programs_title_leads_its_text(load, stored, name, content):
    load(write(name, content))
    assert list(stored()) == ["Live\n\n443", "Staging\n\n443"]


def test_a_row_that_came_in_without_its_title_is_not_stored_again(load):
    load(write("a.csv", "Content\nIt listens on 8080\n"))
    assert load(write("a.csv", "Title,Content\nStaging,It listens on 8080\n"))["imported"] == 0


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (["26.03.05", "26.03.31"], ["2026-03-05", "2026-03-31"]),
        (["25/12/05", "25/12/30 9:30"], ["2025-12-05", "2025-12-30 09:30"]),
        (["25.03.24", "31.03.24"], ["2024-03-25", "2024-03-31"]),
        (["01.02.26", "15.03.24"], ["2026-02-01", "2024-03-15"]),
        (["May 6, 2024 3:04 AM (GMT+9)"], ["2024-05-05 18:04"]),
        (["2024-05-06 03:04 (UTC-03:30)", "2024-05-06 03:04 (KST)"], ["2024-05-06 06:34", "2024-05-05 18:04"]),
        (["2024-05-06 03:04 [Europe/Berlin]", "2024-05-06 (MON) 03:04"], ["2024-05-06 01:04", "2024-05-06 03:04"]),
        (["Mon May 06 2024 03:04:00 GMT+0900 (Korean Standard Time)"], ["2024-05-05 18:04"]),
        (["2024. 5. 6. 오후 3:04:05", "2024. 5. 6 오전 12:04"], ["2024-05-06 15:04", "2024-05-06 00:04"]),
        (["2024년 5월 6일 월요일 오후 3시 4분", "2024/5/6 下午3:04"], ["2024-05-06 15:04"] * 2),
        (["6.5.2024 15.04", "6.5.2024 15.04.05"], ["2024-05-06 15:04"] * 2),
        (["2024年5月6日(月) 15時04分", "2024/05/06 午後 3:04"], ["2024-05-06 15:04"] * 2),
    ],
)  # fmt: skip
def test_dates_as_spreadsheets_write_them(load, stored, clock, written, read):
    clock.advance(100)
    assert load(dated(*written))["ok"]
    assert times(stored) == read


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        (["25.03.05", "25.03.26"], "the year or the day"),
        (["2024-05-06 03:04 (IST)"], "not a date"),
        (["2024-05-06 03:04 (Pacific Time)"], "not a date"),
        (["2024-05-06 03:04 (Mars/Olympus)"], "not a date"),
    ],
)
def test_a_date_that_needs_a_guess_is_refused(load, clock, written, cause):
    result = load(dated(*written))
    assert result["imported"] == 0
    assert cause in result["message"]


@pytest.mark.parametrize(
    ("name", "cell"),
    [("a.tsv", '"Done" means live'), ("a.tsv", '"Never closed'), ("a.csv", '"Done" means "live"')],
)
def test_a_cell_that_starts_with_a_quote_is_as_typed(load, stored, name, cell):
    gap = "\t" if name == "a.tsv" else ","
    assert load(write(name, f"text{gap}tags\n{cell}{gap}a\nNext{gap}b\n"))["ok"]
    assert list(stored()) == [cell, "Next"]


def test_two_files_that_number_their_rows_do_not_overwrite_each_other(load, stored):
    write("t/a.csv", "id,text\n1,One\n")
    write("t/b.jsonl", '{"id": 1, "text": "Other"}')
    for _ in range(2):
        assert "id '1' is already used in" in load("t")["message"]
        assert list(stored()) == ["One"]


@pytest.mark.parametrize("epoch", [WINDOWS_EPOCH, MAC_EPOCH])
def test_a_workbook(load, stored, epoch):
    rich = CellRichText("Use ", TextBlock(InlineFont(b=True), "tabs"))
    first = [
        ["Team notes"],
        [],
        ["Note", None, "Date", "Tags"],
        [rich, None, datetime(2026, 3, 14, 9, 30), "#N/A"],
        [8080.0, None, datetime(2026, 3, 15), "a, b"],
        ["Total", None, 2],
    ]
    second = [["date", "text"], ["2026-03-16", "One_x000D_\nTwo"]]
    sheets = first, second, [["text"], ["NOISE"]], [["total"], [3]], []
    result = load(write("a.xlsx", workbook(*sheets, hidden=[2], epoch=epoch)))
    assert list(stored()) == ["8080", "One\nTwo", "Use tabs"]
    assert times(stored) == ["2026-03-15", "2026-03-16", "2026-03-14 09:30"]
    assert [each.tags for each in stored().values()] == [("a", "b"), (), ()]
    assert sum("skipped" in notice for notice in result["notices"]) == 2
    assert load("a.xlsx")["imported"] == 0


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: workbook([["text"], ['="a" & "b"']]), "never calculated"),
        (lambda: workbook([["total"], [3]]), "no column is headed text"),
        (lambda: zipped({"xl/workbook.xml": b"<"}), "workbook cannot be read"),
        (lambda: b"\xd0\xcf\x11\xe0" + bytes(600), "older kind"),
    ],
)
def test_a_workbook_that_cannot_be_read_says_why(load, make, cause):
    assert cause in load(write("a.xlsx", make()))["message"]


def test_json_takes_the_names_that_csv_takes(load, stored):
    record = {"content": "Use tabs", "date": "2026-03-14", "labels": ["a"], "time": 3}
    result = load(write("a.json", json.dumps({"items": [record]})))
    assert (times(stored), stored()["Use tabs"].tags) == (["2026-03-14"], ("a",))
    assert result["notices"][0].endswith("ignored unknown fields: time")


@pytest.mark.parametrize(
    "text",
    [
        '// mine\n[\n {\n  "text": "a"\n },\n {\n  "text": "b"\n }\n]',
        '/* two\nlines */ [ // mine\n {"text": "a"}, // first\n /* {"text": "NOISE"}, */\n {"text": "b"}\n]',
        '[\n {\n  // why\n  text: \'a\',\n },\n {\n  "text": "b",\n },\n]',
        '{"text": "a", "tags": ["x",],}\n{"text": "b"}',
        "{text: 'a'}\n{'text': 'b'} // last",
        '# mine\n{\n "memories": [{"text": "a"}, {"text": "b"},]\n}',
    ],
)
def test_json_with_comments(load, stored, text):
    assert load(write("a.json", text))["ok"]
    assert list(stored()) == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.json", "[]"), ("a.json", '{"memories": []}'), ("a.csv", "text\n"), ("a.jsonl", "// a\n")],
)
def test_a_file_that_gives_nothing_says_so(load, name, content):
    assert "holds nothing to import" in load(write(name, content))["notices"][0]


def test_a_chosen_project_says_where_it_does_not_apply(load, stored):
    path = write("a.csv", "text,project\nOne,shop\nTwo,\nThree,api\n")
    (notice,) = load(path, "--project", "api")["notices"]
    assert "--project api does not apply to records that name a project of their own (1 " in notice
    assert [each.project for each in stored().values()] == ["shop", "api", "api"]


@pytest.mark.parametrize(
    "cell",
    ["['a', 'b c']", "('a', 'b c')", "{'a', 'b c'}", "['a' 'b c']", "{a,b c}", "[a, b c]", "a|b c",
     "a\nb c", "a、b c", "#a #b c", "[“a”, “b c”]"],
)  # fmt: skip
def test_a_list_of_tags_in_one_cell(load, stored, cell):
    load(write("a.csv", f'text,tags\nOne,"{cell}"\nTwo,{{}}\nThree,set()\nZero,"C#, #12, f(x)"\n'))
    assert [each.tags for each in stored().values()] == [
        ("a", "b c"),
        (),
        (),
        ("C#", "#12", "f(x)"),
    ]


def test_two_stray_quotes_do_not_join_the_rows_between_them(load, stored):
    load(write("a.tsv", 'text\ttags\n"Open\ta\nPlain\tb\nSize 5"\tc\n"Two\nlines"\td\n'))
    assert list(stored()) == ['"Open', "Plain", 'Size 5"', "Two\nlines"]


def test_records_that_differ_only_in_their_titles_are_two(load, stored):
    path = write("a.jsonl", as_lines({"text": "443", "title": each} for each in ("Dev", "Live")))
    assert [load(path)["imported"] for _ in range(2)] == [2, 0]
    assert [each.title for each in stored().values()] == ["Dev", "Live"]


def test_a_date_that_is_not_taken_says_why(load):
    result = load(write("a.json", json.dumps([{"text": "a", "date": "03/04/2026"}])))
    assert "day or month could come first" in result["notices"][0]


@pytest.mark.parametrize(
    "value",
    [
        {"notes": [{"text": "a"}]},
        {"note": "Exported today", "facts": [{"fact": "a"}]},
        {"content": "a", "items": []},
        {"content": "a", "facts": ["b"]},
        {"content": "a", "type": "note", "sessionId": "s"},
    ],
)
def test_a_record_is_told_from_what_wraps_or_resembles_it(load, stored, value):
    load(write("a.json", json.dumps(value)))
    assert list(stored()) == ["a"]


def test_a_spreadsheets_day_number_is_read_with_a_notice(load, stored):
    result = load(dated("45418", "45418.5"))
    assert times(stored) == ["2024-05-06", "2024-05-06 12:00"]
    assert "Excel's day numbers" in result["notices"][0]
