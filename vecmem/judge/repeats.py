"""Whether two texts say the same, so that one of them is enough."""

from __future__ import annotations

from vecmem.judge.judge import Candidate, suspects
from vecmem.judge.lexicon import Lexicon, load_lexicon
from vecmem.judge.reading import read
from vecmem.text.sameness import likeness, loose_wording, vocabulary

SIMILAR, SAME_WORDS = 0.85, 0.8


def is_repeat(
    one: str, other: str, similarity: float | None = None, lexicon: Lexicon | None = None
) -> bool:
    """`similarity` is their cosine on the default model's scale; without it, only words count."""
    if loose_wording(one) == loose_wording(other):
        return True
    lexicon = lexicon or load_lexicon(None)
    first, second = read(one, lexicon), read(other, lexicon)
    alike = first.english and len(one) < 400 and len(other) < 400 and (similarity or 0) >= SIMILAR
    if not alike and likeness(vocabulary(one), vocabulary(other)) < SAME_WORDS:
        return False
    for these, those in ((first, second), (second, first)):
        if not all(those.mentions(word) for word in these.words if word.named or word.value):
            return False
    return not suspects(other, [Candidate(one, similarity)], lexicon)
