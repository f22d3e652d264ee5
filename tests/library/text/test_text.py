import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vecmem.core.records import MAX_TEXT_BYTES
from vecmem.text.chunks import CHUNK_BYTES, chunk_spans
from vecmem.text.terms import index_terms, scan

PIECES = [
    "word ",
    "A sentence ends. ",
    "\n\n",
    " " * 9000,
    "x" * 900,
    "배포는 금요일 ",
    "清理缓存。",
    "🙂",
    "e\u0301",
    "\r\n",
]


@pytest.mark.parametrize("seed", range(20))
def test_chunks_are_short_in_order_and_leave_out_only_white_space(seed):
    rng = random.Random(seed)
    text = "start " + "".join(
        rng.choice(PIECES) * rng.randint(1, 3) for _ in range(rng.randint(1, 120))
    )
    at = 0
    for start, stop in chunk_spans(text):
        assert at <= start < stop <= start + CHUNK_BYTES
        assert not text[at:start].strip()
        at = stop
    assert not text[at:].strip()


def test_the_largest_text_with_nowhere_to_cut_is_stored_whole(memory):
    text = "a" * MAX_TEXT_BYTES
    memory.import_records([{"id": "wall", "text": text}], embed=False)
    assert memory.show("wall").text == text
    assert memory.check().ok


@given(st.text() | st.text("abcXY_-.+#: 12"))
def test_the_index_and_the_highlighter_see_the_same_terms(text):
    assert index_terms(text).split() == [term.text for term in scan(text)]
