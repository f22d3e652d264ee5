"""Keyword terms for Korean, Chinese and Japanese, which spaces do not cut into words."""

from __future__ import annotations

import re
from collections.abc import Iterator

HANGUL = "\uac00-\ud7a3"
HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002fa1f"
HIRAGANA = "\u3041-\u3096"
KATAKANA = "\u30a1-\u30fa\u30fc\uff66-\uff9f"

# Particles and verb endings, longest first: 배포를 and 배포는 are both 배포.
_KOREAN_ENDINGS = sorted(
    """
    은 는 이 가 을 를 의 에 도 만 로 와 과 랑 나 야 요 에서 에게 한테 으로 부터 까지 보다 처럼 마다
    이나 이랑 에는 에도 에만 로는 로만 에서는 에서만 에서도 에게는 으로는 으로만 까지는 부터는 이야
    이다 입니다 이에요 예요 인가요 인데 한다 했다 하다 하는 하고 하면 하지 하게 하기 해서 해야 해요 해
    해줘 해주세요 할 한 할까 할까요 하나요 하려면 합니다 했어 했습니다 하세요 된다 되는 되면 되어 됐다
    돼 돼요 되나요 됩니다
    """.split(),
    key=len,
    reverse=True,
)
_KOREAN_STOP_WORDS = frozenset(
    """
    그 그거 그것 이거 이것 저거 거 것 게 건 걸 수 때 좀 더 안 못 잘 또 및 등 왜 뭐 뭘 뭐야 뭔가 몇 무슨
    무엇 어떤 어느 어디 어디서 언제 누구 누가 어떻게 얼마 얼마나 우리 저희 나 내 너 네 응 줘 주세요 있다
    있어 있는 있나요 있어요 없다 없어 그리고 하지만 그럼
    """.split()
    + _KOREAN_ENDINGS
)
# Grammar and question words. A query is cut at them, so that no term straddles two words.
_CHINESE_STOP_WORDS = re.compile(
    "为什么|什么时候|什么|怎么样|怎么|怎样|如何|多少|多久|哪里|哪儿|哪个|哪些|是不是|能不能|"
    "可以|应该|需要|我们|你们|他们|这个|那个|一下|一个|帮我|请问|[的了吗呢吧啊是在和把被我你这那哪几]"
)

Span = tuple[int, int]


def korean_root(word: str) -> str:
    """A word without its particle or verb ending."""
    for ending in _KOREAN_ENDINGS:
        if len(word) > len(ending) and word.endswith(ending):
            return word[: -len(ending)]
    return word


def pairs(start: int, end: int) -> Iterator[Span]:
    """Every two neighbouring characters of a span, or the span itself if it has only one."""
    if end - start == 1:
        yield start, end
    yield from ((at, at + 2) for at in range(start, end - 1))


def korean_spans(word: str) -> Iterator[Span]:
    root = korean_root(word)
    if word in _KOREAN_STOP_WORDS or (len(root) > 1 and root in _KOREAN_STOP_WORDS):
        return
    yield from pairs(0, len(root))
    if len(root) == 1 and len(word) == 2:
        yield 0, 2  # the second syllable may be no particle: 속도, 결과


def han_spans(run: str, *, query: bool) -> Iterator[Span]:
    """Pairs of characters, and single ones too, since many words have only one."""
    cuts = [m.span() for m in _CHINESE_STOP_WORDS.finditer(run)] if query and len(run) > 2 else []
    start = 0
    for end, following in [*cuts, (len(run), len(run))]:
        yield from ((at, at + 1) for at in range(start, end))
        yield from ((at, at + 2) for at in range(start, end - 1))
        start = following
