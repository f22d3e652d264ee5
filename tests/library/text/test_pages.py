from hypothesis import given
from hypothesis import strategies as st

from vecmem.text.pages import pages


@given(st.text("ab \n한😀", max_size=200), st.integers(4, 40))
def test_pages_fit_and_lose_nothing(text, size):
    found = pages(text, size)
    assert "".join(found) == text
    assert max(len(page.encode()) for page in found) <= size


def test_a_page_ends_at_a_paragraph_before_a_line():
    assert pages("one two three\n\nfour\nfive six", 22) == ["one two three\n\n", "four\nfive six"]
