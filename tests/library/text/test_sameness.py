from hypothesis import given
from hypothesis import strategies as st

from vecmem.text.sameness import comparable, likeness, vocabulary, wording


def test_a_wording_ignores_only_line_ends_and_outer_space():
    assert wording(" Tabs,\r\n  not Spaces.\n") == "Tabs,\n  not Spaces."


@given(st.text("ab 배포\r\n\t"))
def test_each_test_is_looser_than_the_one_before(text):
    assert comparable(wording(text)) == comparable(text)
    assert vocabulary(wording(text)) == vocabulary(text)


def test_text_without_spaces_is_alike_by_its_pairs_of_letters():
    assert vocabulary("Redis 清理缓存.") == {"redis", "清理", "理缓", "缓存"}
    assert likeness(vocabulary("清理缓存"), vocabulary("清理缓冲")) == 2 / 3
