"""Cut a note into words, values and punctuation, each with what the word lists say of it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from vecmem.judge.lexicon import LONGEST_PHRASE, Cue, Lexicon
from vecmem.judge.values import PATH, Value, find_values
from vecmem.text import cjk
from vecmem.text.stems import STOP_WORDS, stem

PAIR_WEIGHT = 0.6  # Chinese is read in overlapping pairs of characters, so each counts for less
LONGEST_HAN_WORD = 6
STOPS = frozenset(".!?;。\n")
PAUSES = frozenset(",:()—–、")

_WESTERN = (
    r"(?P<word>(?:(?<!\S)(?:--|\.))?{0}+(?:(?:[._']|_+|-(?={0}*\d)|-(?={0}+-\d)){0}+)*(?:\+\+|#|\(\))?)"
    r"|(?P<mark>[.!?;。\n,:()—–、]|(?<= )-(?= ))"
)
_CODE_WORD = re.compile(r"[\w.-]+(?:[-:]\w+)+(?:\.\w+)*", re.ASCII)
_NAME = re.compile(r".*(?:[\d_.#+(]|--|.[A-Z])")
# A cue that also says something about its subject, and so is compared like any other word.
_MEANINGFUL = frozenset({Cue.ROLE, Cue.LISTING, Cue.LABEL, Cue.TICKET, Cue.REFUSAL})
_DETERMINERS = frozenset("a an the our my every each any".split())
_SWITCHES = {"on": "enabled", "off": "disabled"}
_SETTERS = frozenset(
    "is are be was were stay stays left kept to not now always default it them".split()
)
_AFTER_A_SETTING = frozenset(["", *"by in for and until unless when everywhere now again".split()])
_KOREAN_VERB = re.compile(
    r"(..+?)(?:하|한|할|함|합|해|했|되|된|될|됨|됩|돼|됐|시키|시킨|시켜|이다|이고|이며|이면|이어|입니|였)"
    r"|(.+?)(?:는다|습니다|었다|았다|으면|으며|어야|아야|지만|다|고|지|며|면)$"
)
_KOREAN_CONDITION = re.compile(".+(?:하면|되면|으면|려면|이면|다면|라면|므로|니까|도록)$")
_KOREAN_JOIN = re.compile(
    ".*(?:하고|되고|이고|없고|있고|쓰고|했고|었고|하며|되며|이며|으며|지만|는데)$"
)


@dataclass(slots=True, eq=False)
class Token:
    """`weight` is 0 for grammar. The last four fields are set once the sentence is read."""

    key: str
    text: str
    start: int
    weight: float = 0.0
    cues: frozenset[Cue] = frozenset()
    value: Value | None = None
    named: bool = False
    verb: bool = False
    topic: bool = False  # carries a Korean subject particle
    denied: bool = False
    aside: bool = False  # in a condition or a reason, which the note does not assert
    clause: int = 0
    sentence: int = 0

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def weight_of(tokens: Iterable[Token]) -> float:
    return sum(token.weight for token in tokens)


@cache
def _pattern(plain: bool) -> re.Pattern[str]:
    if plain:
        return re.compile(_WESTERN.format("[A-Za-z0-9]"))
    letter = rf"[^\W_{cjk.HANGUL}{cjk.HAN}]"
    return re.compile(
        f"(?P<hangul>[{cjk.HANGUL}]+)|(?P<han>[{cjk.HAN}]+)|" + _WESTERN.format(letter)
    )


def _listed(wording: str, stemmed: str, text: str, start: int, lexicon: Lexicon) -> Token:
    cues = lexicon.cues.get(wording, frozenset())
    key = lexicon.keys.get(stemmed, stemmed)
    grammar = bool(cues - _MEANINGFUL) or (wording in STOP_WORDS and not cues)
    return Token(key, text, start, 0.0 if grammar else 1.0, cues)


def _is_a_setting(words: list[str], at: int) -> bool:
    """Tells "the cache is on by default" from "the cache is on the second disk"."""
    following = words[at + 1] if at + 1 < len(words) else ""
    return at > 0 and words[at - 1] in _SETTERS and following in _AFTER_A_SETTING


def is_code(text: str, at: int) -> bool:
    return text.count("`", 0, at) % 2 == 1 and text.find("`", at) >= 0


def _english(words: list[re.Match[str]], lexicon: Lexicon) -> Iterator[Token]:
    lower = [word.group().lower().removesuffix("'s").removesuffix("()") for word in words]
    lower = ["not" if word.endswith("n't") else word for word in lower]
    lower = [word if word in lexicon.cues else word.partition("'")[0] for word in lower]
    stems = [stem(word) for word in lower]
    at = 0
    while at < len(words):
        for end in range(min(at + LONGEST_PHRASE, len(words)), at, -1):
            wording, stemmed = " ".join(lower[at:end]), " ".join(stems[at:end])
            if wording in lexicon.cues or stemmed in lexicon.keys:
                break
        source, start = words[at].string, words[at].start()
        text = source[start : words[end - 1].end()]
        if wording in _SWITCHES and _is_a_setting(lower, at):
            wording = _SWITCHES[wording]
            stemmed = stem(wording)
        token = _listed(wording, stemmed, text, start, lexicon)
        before = source[:start].rstrip()
        opens = not before or before[-1] in STOPS or before[-1] == ":"
        quoted = is_code(source, start)
        capital = text[0].isupper() and not opens and len(text) > 1 and "'" not in text[:2]
        if quoted or (capital and token.key in lexicon.capitalised):
            token.weight, token.cues = 1.0, frozenset()
        token.named = bool(token.weight) and (quoted or capital or bool(_NAME.match(text)))
        compound = "-" in (source[start - 1 : start], source[token.end : token.end + 1])
        noun = token.named or compound or (at > 0 and lower[at - 1] in _DETERMINERS)
        token.verb = not noun and (token.key in lexicon.verbs or wording.endswith("ed"))
        yield token
        at = end


def _korean_entry(word: str, root: str, lexicon: Lexicon) -> str | None:
    starts = (word[:size] + star for size in range(len(word), 0, -1) for star in ("", "*"))
    for entry in (word, *(s for s in starts if len(s) > 1), root):
        if entry in lexicon.cues or entry in lexicon.keys:
            return entry
    return None


def _korean(word: str, start: int, attached: bool, lexicon: Lexicon) -> Iterator[Token]:
    end = start + len(word)
    # After a number or a Latin word, as in "8080이다", the whole run is an ending.
    if attached and (cjk.korean_root("_" + word) == "_" or _KOREAN_VERB.match("__" + word)):
        yield Token("", word, start, topic=word in ("은", "는", "이", "가"))
    else:
        verb = _KOREAN_VERB.match(word)
        root = cjk.korean_root(word)
        if verb and (verb[1] or (root == word and (len(word) > 2 or word[-1] in "다지고"))):
            root = verb[1] or verb[2]
        entry = _korean_entry(word, root, lexicon) or root
        token = _listed(entry, entry, word, start, lexicon)
        token.verb = bool(verb)
        token.topic = not verb and len(word) > 1 and word[-1] in "은는이가"
        yield token
    if word.endswith(("보다", "보다는")) and not word.startswith("보다"):
        yield Token("", "", end, cues=frozenset({Cue.CONTRAST_AFTER}))
    elif _KOREAN_CONDITION.match(word):
        yield Token("면", "", end, cues=frozenset({Cue.CONDITION_AFTER}))
    elif _KOREAN_JOIN.match(word):
        yield Token(",", "", end)


def _chinese(run: str, start: int, lexicon: Lexicon) -> Iterator[Token]:
    def unlisted(begin: int, end: int) -> Iterator[Token]:
        for left, right in cjk.pairs(begin, end):
            yield Token(run[left:right], run[left:right], start + left, PAIR_WEIGHT)

    at = done = 0
    while at < len(run):
        pieces = (run[at : at + size] for size in range(LONGEST_HAN_WORD, 0, -1))
        if word := next((p for p in pieces if p in lexicon.cues or p in lexicon.keys), None):
            yield from unlisted(done, at)
            yield _listed(word, word, word, start + at, lexicon)
            at = done = at + len(word)
        else:
            at += 1
    yield from unlisted(done, at)


def _between_values(text: str, start: int, end: int, lexicon: Lexicon) -> Iterator[Token]:
    words: list[re.Match[str]] = []
    while match := _pattern(text.isascii()).search(text, start, end):
        if match.lastgroup == "word":
            in_code = is_code(text, match.start()) and _CODE_WORD.match(text, match.start(), end)
            words.append(in_code or match)
            start = words[-1].end()
            continue
        start = match.end()
        yield from _english(words, lexicon)
        words, at = [], match.start()
        if match.lastgroup == "hangul":
            attached = at > 0 and not text[at - 1].isspace() and text[at - 1] not in "(\"'"
            yield from _korean(match.group(), at, attached, lexicon)
        elif match.lastgroup == "han":
            yield from _chinese(match.group(), at, lexicon)
        elif not is_code(text, at):
            yield Token(match.group().replace("-", "—"), match.group(), at)
    yield from _english(words, lexicon)


def tokenize(text: str, lexicon: Lexicon) -> list[Token]:
    tokens: list[Token] = []
    done = 0
    for start, end, value in find_values(text, lexicon):
        tokens += _between_values(text, done, start, lexicon)
        key = f"{value.dimension}={value.parts}"
        named = value.dimension == PATH
        tokens.append(Token(key, text[start:end], start, 1.0, value=value, named=named))
        done = end
    return tokens + list(_between_values(text, done, len(text), lexicon))
