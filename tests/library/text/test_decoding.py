import pytest

from vecmem.text.decoding import decode

WESTERN = ["Café", "naïve résumé", "Müller’s “fix” costs €5", "Ærø på ø", "25°C", "Größe ändern"]


@pytest.mark.parametrize("text", WESTERN)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_a_short_western_note(text, encoding):
    assert decode(f"Note: {text}\r\n".encode(encoding)) == f"Note: {text}\n"


@pytest.mark.parametrize(
    "text",
    ["BM25 ranks cafés", "\x1b[31mred\x1b[0m", "~{a~} +AGE-", '<meta charset="cp1252">é', ""],
)
def test_utf_8_that_resembles_something_else(text):
    assert decode(text.encode()) == text


def test_the_only_accent_may_come_after_two_megabytes():
    text = "a plain line\n" * 170_000 + "Café"
    assert decode(text.encode())[-4:] == "Café"
