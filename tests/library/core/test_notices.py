import copy
import json
import pickle

from vecmem import to_json
from vecmem.core.notices import NoticeCode, coded, has_code


def test_a_notice_with_a_code_is_still_a_string():
    notice = coded(NoticeCode.KEYWORD_ONLY, "no model")
    assert json.dumps(to_json([notice])) == '["no model"]'
    assert has_code(copy.deepcopy(notice), NoticeCode.KEYWORD_ONLY)
    assert has_code(pickle.loads(pickle.dumps(notice)), NoticeCode.KEYWORD_ONLY)


def test_words_alone_give_no_code():
    assert not has_code("notes/keyword-only.md is missing", NoticeCode.KEYWORD_ONLY)


def test_init_says_once_that_there_is_no_model(memory, no_model):
    no_model()
    (notice,) = memory.init().attention
    assert has_code(notice, NoticeCode.KEYWORD_ONLY)
