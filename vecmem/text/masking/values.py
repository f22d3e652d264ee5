"""Where a value ends, and how much it looks like a secret."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

WINDOW = 200  # how much is read on either side of a cue


class Found(NamedTuple):
    start: int
    stop: int
    kind: str


class Look(IntEnum):
    """The less sure its surroundings are, the more a value must look like a secret."""

    NOTHING = 0  # a variable, a template, a path, code, or a type
    WORDS = 1  # swordfish, tls-wildcard-2026
    CHOSEN = 2  # hunter2, Summer-2026!
    RANDOM = 3


class Value(NamedTuple):
    start: int
    stop: int
    look: Look
    is_quoted: bool


_PART = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+"
_UNSAYABLE = r"(?i)[^aeiouy]{6}|^[^aeiouy]{5}|q[^ul]|j[^aeious]|[^aeiouyn]x|x[jkqvwz]|v[bfhjkwz]"
_COMMON_IN_CODE = "Password|Secret|Token|Private|Client|Request|Bearer|HTTP"
_UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_STAND_IN = (
    r"(?i)your|(?<![a-z0-9])example|placeholder|redacted|change[_-]?(?:me|this|it)|replace|dummy|xxxx|\.\.\.|…"
    r"|(?:token|secret|password|key)=.|\*\*\*|^(?:my|the|new|old|db|user)?[_-]?(?:pass(?:word|wd|phrase)?|pwd?|secret|token)$"
)
_POINTS_ELSEWHERE = (
    r"\$\{|\$\(|\{\{|[a-z][a-z0-9+]*://|arn:|(?i:sha256):|ENC\[|\$(?:2[aby]|argon2\w*|[156y])\$"
)
_TEMPLATE = r"[$%@:][A-Za-z_][\w.:]*%?$|[-+<{(\[%#$\\|,.;:=)\]}>*?!&]"
_PATH = (
    r"(?:~|\.{0,2}|[A-Z]:)[/\\]|[\w.@-]+/|[\w.-]+\.[a-z]{2,5}(?::\d+)?$|[\w.+-]+@[\w-]+\.[a-z.]+$"
)
_CODE = r"[A-Za-z_][\w.]*(?:[(\[<]|::|->|\?\.)|[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+!?$"
_MEMORABLE = r"(?:[A-Z][a-z]++[-_./]?)*+\d+[!#$%&*?]*"  # Sunny.Day42, 84731920
_CONSTANT = r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$"
_JARGON = (
    r"(?i)(?:argon2|[bs]crypt|sha-?\d|pbkdf2|base(?:32|58|64)|aes-?\d|utf-?\d|md5|1password|oauth|auth0|pkcs"
    r"|x\.?509|[ex]d?25519|secp\d|rsa-?\d|[hre]s\d{3}|u?int\d|web3|ipv\d|e2e|2fa|k8s)[\w-]{0,12}$"
    r"|v?\d+(?:\.\d+)+|\d{1,5}[+-]?[a-z]{1,10}$"
)
_NO_SECRETS = frozenset(
    """string text varchar char bytes boolean bool number integer object unknown none null undefined
    true false required optional empty blank unset hidden masked secure hashed encrypted value
    enabled disabled prompt stdin input email username same todo""".split()
)


def _is_spelt(piece: str) -> bool:
    """Whether letters and digits read as words: `getUser2Token` does, and `aB3xK9mQ` does not."""
    parts = re.findall(_PART, piece)
    words = [part for part in parts if not part.isdigit()]
    scraps = sum(len(word) == 1 or not re.search("(?i)[aeiouy]", word) for word in words)
    return (
        len(parts) - len(words) <= (1 if len(piece) < 20 else 2)
        and len(piece) >= 3 * len(parts)
        and not (words and re.search("[0-9]{9}", piece))
        and scraps <= max(1, len(words) // 3)
        and not any(len(word) > 24 or re.search(_UNSAYABLE, word) for word in words)
    )


def is_random(value: str) -> bool:
    """Whether half of its letters and digits are in pieces that nobody would spell."""
    if re.fullmatch(_UUID, value):
        return True
    pieces = re.findall("[A-Za-z0-9]+", re.sub(_COMMON_IN_CODE, " ", value[:WINDOW]))
    unspelt = sum(
        len(piece)
        for piece in pieces
        if not re.fullmatch(r"[a-z]{1,7}\d{0,4}|[A-Z]{1,7}\d{0,4}|[a-z]\d+[a-z]", piece)
        and not _is_spelt(piece)
    )
    return unspelt >= 7 and 2 * unspelt >= sum(map(len, pieces))


def is_stand_in(value: str) -> bool:
    return bool(re.search(_STAND_IN, value[:WINDOW]))


def _look_of_a_phrase(value: str) -> Look:
    """`correct horse battery` may be a password. A label, a message and code are not."""
    is_label = re.search(r"(?i)pass|\b(?:is|are|must|not|the|to|of|or|an?|be|at|in)\b", value)
    is_words = re.fullmatch(r"\w[\w!@#%&*?-]*(?: [\w!@#%&*?-]+)+", value)
    is_sentence = value[0].isupper() and not re.search(r"\d", value)
    return Look.WORDS if is_words and not (is_label or is_sentence) else Look.NOTHING


def look_of(value: str) -> Look:
    if len(value) < 4 or "[masked " in value or re.match(_POINTS_ELSEWHERE, value):
        return Look.NOTHING
    if is_stand_in(value) or value.lower() in _NO_SECRETS or re.match(_JARGON, value):
        return Look.NOTHING
    if " " in value:
        return _look_of_a_phrase(value)
    if is_random(value):
        return Look.RANDOM if len(value) >= 10 else Look.CHOSEN
    if len(value) >= 6 and re.fullmatch(_MEMORABLE, value):
        return Look.CHOSEN
    if any(re.match(shape, value) for shape in (_TEMPLATE, _PATH, _CODE, _CONSTANT)):
        # Punctuation in a password can make it start like any of these.
        return Look.CHOSEN if _is_jumbled(value) else Look.NOTHING
    is_a_name = re.fullmatch(r"[A-Za-z0-9]+(?:[-_:][a-z0-9]+)+|(?:[a-z]+\d?[A-Z])+[a-z]+\d?", value)
    is_mixed = re.search("[A-Za-z]", value) and re.search(r"\d|[!@#$%^&*+=?].", value)
    return Look.CHOSEN if is_mixed and len(value) >= 6 and not is_a_name else Look.WORDS


def _is_jumbled(value: str) -> bool:
    parts = re.findall(_PART, value)
    has_all_sorts = all(re.search(sort, value) for sort in ("[a-z]", "[A-Z]", "[0-9]"))
    return has_all_sorts and len(parts) >= 5 and sum(map(len, parts)) < 2.5 * len(parts)


_QUOTED = r"""[bru@]?(\\?["'])((?:\\.|[^\\\n])*?)\1"""
_OPENING = r"""(?:\\?["'`“‘«「]|\*\*)*"""
# Printable ASCII but for quotes, and Latin letters. Other scripts go on without a space.
_BARE = r"(?:[!#-&(-\[\]-_a-~À-ɏ]|\\(?![nrt\"'\s]))*+"
_NEXT_FIELD = (
    r"[&;,](?:(?:[A-Z]?[a-z_.-]{2,}+)+|[A-Z_]{3,})[=:]|;[A-Z][a-z]+$|&&|&amp;|</|/>|\[masked$"
)


def _bare(text: str, start: int, ends: str) -> str:
    word = re.match(_BARE, text[start : start + WINDOW])[0]  # type: ignore[index]
    word = re.split(f"{_NEXT_FIELD}|{ends}" if ends else _NEXT_FIELD, word, maxsplit=1)[0]
    return word.removesuffix("**") if len(word) == WINDOW else _unpunctuated(word)


def _unpunctuated(word: str) -> str:
    """Without the punctuation of the sentence or the code around it."""
    if word.endswith("..."):
        return word
    return word.rstrip(".,;:)]}>\\").removesuffix("**")


def value_at(text: str, at: int, ends: str = "") -> Value:
    """The value that starts here. `ends` is a pattern that ends one without quotes."""
    window = text[at : at + WINDOW]
    if quoted := re.match(_QUOTED, window):
        return Value(at + quoted.start(2), at + quoted.end(2), look_of(quoted[2]), True)
    start = at + re.match(_OPENING, window).end()  # type: ignore[union-attr]
    word = _bare(text, start, ends)
    return Value(start, start + len(word), look_of(word), False)


def whole(text: str, value: Value, kind: str) -> Found:
    """A value is judged by its start, and masked to its end."""
    stop = value.stop
    if stop - value.start >= WINDOW - 2:
        stop = re.compile(r"[\w+/=.~%-]*+").match(text, stop).end()  # type: ignore[union-attr]
    return Found(value.start, stop, kind)


def places_of(cue: str, lowered: str) -> Iterator[int]:
    at = lowered.find(cue)
    while at >= 0:
        yield at
        at = lowered.find(cue, at + len(cue))


def line_before(text: str, at: int) -> str:
    return text[max(0, at - WINDOW) : at].rpartition("\n")[2]
