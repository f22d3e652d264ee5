"""Find the dates, times, versions, quantities and paths in a text, in a form that compares."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from vecmem.core.date_mentions import MONTH_NAME, MONTHS
from vecmem.judge.lexicon import Lexicon, Unit

NUMBER = "number"
PATH = "path"
LONGEST_UNIT = 16  # characters

_DAY = r"\d\d?(?:st|nd|rd|th)?"
_FILE_TYPES = "py|ts|tsx|js|json|jsonl|ya?ml|toml|md|txt|sh|sql|csv|ini|cfg|conf|lock|xml|go|rs|log"
_PLAIN = rf"""
  (?P<iso>\d{{4}}[-/.]\d\d?[-/.]\d\d?)(?![\d.]\d)
| (?P<date>(?:{MONTH_NAME}\.?\ {_DAY}|{_DAY}\ (?:of\ )?{MONTH_NAME})(?:,?\ \d{{4}})?|{MONTH_NAME}\ \d{{4}})\b
| (?P<clock>\d\d?(?::\d\d)?\ ?[ap]\.?m\b|\d\d?:\d\d(?!\d)|noon\b|midnight\b)
| (?P<version>v\d+(?:\.\d+)*|\d+(?:\.\d+){{2,}})(?![a-z0-9_/])
| (?P<path>(?:https?://|[~.]{{0,2}}/|\#(?=[a-z]))[a-z0-9_.][a-z0-9_./:@~*-]*
    | [a-z_.][a-z0-9_.-]*(?:[/@][a-z0-9_.*-]*)+
    | [a-z0-9_-][a-z0-9_.-]*\.(?:{_FILE_TYPES}|com|org|net|dev|internal)(?![a-z0-9]))
| (?P<amount>(?P<sign>[$€£¥₩]|(?<!\S)-)?(?P<digits>\d{{1,3}}(?:,\d{{3}})+(?!\d)|\d+(?:\.\d+)?))
"""
_HAN_NUMBER = "[零一二两三四五六七八九十百千]+"
_EASTERN = rf"""
  (?P<eastern_date>(?:\d{{4}}\ ?[년年]\ ?)?\d\d?\ ?[월月]\ ?\d\d?\ ?[일日号])
| (?P<eastern_clock>(?:(?:오전|오후|새벽|아침|저녁|밤|上午|下午|凌晨|早上|晚上)\ ?)?
    (?P<hour>\d\d?|{_HAN_NUMBER}(?<!一))\ ?(?:시(?!간)|点)(?:\ ?(?P<minute>\d\d?)\ ?[분分]|(?P<half>半|\ 반))?)
| (?<![周期第统唯])(?P<han>{_HAN_NUMBER})
"""
_ARTICLES = ("a", "an")
_SPAN = re.compile(r"\b(?:for|after|within|to|is|lasts?|takes?|waits?) $")
_HAN_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"两": 2}
_HAN_POWERS = {"十": 10, "百": 100, "千": 1000}


class Value(NamedTuple):
    """`parts` run from coarse to fine; None is a part that the text leaves open."""

    dimension: str
    parts: tuple[float | str | None, ...]

    def agrees(self, other: Value) -> bool:
        """Postgres 15 agrees with 15.6, and 3 March with 2027-03-03."""
        return self.dimension == other.dimension and all(
            ours is None or theirs is None or ours == theirs
            for ours, theirs in zip(self.parts, other.parts, strict=False)
        )


class Found(NamedTuple):
    start: int
    end: int
    value: Value


@cache
def _pattern(plain: bool) -> re.Pattern[str]:
    western = rf"(?<![a-z0-9_.])(?<![a-z0-9]-)(?:{_PLAIN} | (?P<word>[a-z]+))"
    if not plain:
        western = rf"{_EASTERN} | {western} | (?<!\S)(?P<hangul>[가-힣]{{1,2}})(?=\ )"
    return re.compile(western, re.VERBOSE | re.IGNORECASE | re.ASCII)


def _han_number(text: str) -> int:
    total = digit = 0
    for character in text:
        if character in _HAN_POWERS:
            total, digit = total + (digit or 1) * _HAN_POWERS[character], 0
        else:
            digit = _HAN_DIGITS[character]
    return total + digit


def _date(text: str) -> Value:
    numbers = [int(digits) for digits in re.findall(r"\d+", text)]
    year = next((number for number in numbers if number > 99), None)
    small = [number for number in numbers if number <= 99]
    named = [at for at, month in enumerate(MONTHS, 1) if month[:3] in text]
    return Value("date", (year, *named, *small))


def _clock(hour: int, minute: int, text: str) -> Value:
    if hour < 12 and re.search(r"p\.?m|오후|저녁|밤|下午|晚上", text):
        hour += 12
    elif hour == 12 and re.search(r"a\.?m|오전|새벽|밤|凌晨|晚上", text):
        hour = 0
    return Value("clock", (hour, minute))


def _unit_at(text: str, at: int, lexicon: Lexicon) -> tuple[Unit | None, int]:
    at += text[at : at + 1] in (" ", "-")
    ahead = text[at : at + LONGEST_UNIT + 1].lower()
    for size in range(min(LONGEST_UNIT, len(ahead)), 0, -1):
        if unit := lexicon.units.get(ahead[:size]):
            edge = ahead[size - 1 : size + 1]
            if not (len(edge) == 2 and edge.isascii() and edge.isalnum()):
                return unit, at + size
    return None, at


def _quantity(match: re.Match[str], lexicon: Lexicon) -> Found | None:
    text, kind = match.string, match.lastgroup
    if kind == "amount":
        digits = match["digits"].replace(",", "")
        amount = -float(digits) if match["sign"] == "-" else float(digits)
    elif kind == "han":
        amount = _han_number(match.group())
    elif (spelt := lexicon.numbers.get(match.group().lower())) is not None:
        amount = spelt
    else:
        return None
    unit, end = _unit_at(text, match.end(), lexicon)
    if kind == "amount" and match["sign"] in lexicon.units:
        if unit and unit.dimension == NUMBER:  # "$5 million"
            unit = Unit("money", unit.scale)
        else:
            unit, end = Unit("money", 1), match.end()
    if match.group().lower() in _ARTICLES and not _SPAN.search(text[: match.start()]):
        return None  # "for a month" is a duration, but "twice a month" is not
    if unit:
        return Found(match.start(), end, Value(unit.dimension, (round(amount * unit.scale, 6),)))
    following = text[match.end() : match.end() + 1]
    if kind == "amount":
        if following.isascii() and following.isalpha():
            return None  # a name, such as 2FA
        if following == ")" and amount < 10:
            return None  # a step of a list
        if "." in digits:  # 3.10 is not 3.1
            whole, _, fraction = digits.partition(".")
            return Found(*match.span(), Value(NUMBER, (float(whole), fraction)))
    elif (
        match.group().lower() in _ARTICLES
        or kind == "hangul"
        or (amount == 1 and kind == "han")
        or (kind == "han" and following != "个")
    ):
        return None  # without a unit these are seldom counts
    return Found(*match.span(), Value(NUMBER, (amount,)))


def _read(match: re.Match[str], lexicon: Lexicon) -> Found | None:
    kind, text = match.lastgroup, match.group().lower()
    start, end = match.span()
    if kind in ("iso", "date", "eastern_date"):
        return Found(start, end, _date(text))
    if kind == "clock":
        hour, minute, *_ = [*map(int, re.findall(r"\d+", text)), 0, 0]
        return Found(start, end, _clock(12 if text == "noon" else hour, minute, text))
    if kind == "eastern_clock":
        hour = int(match["hour"]) if match["hour"].isdigit() else _han_number(match["hour"])
        minute = 30 if match["half"] else int(match["minute"] or 0)
        return Found(start, end, _clock(hour, minute, text))
    if kind == "version":
        major, *rest = text.lstrip("v").split(".")
        return Found(start, end, Value(NUMBER, (float(major), *rest)))
    if kind == "path":
        text = text.rstrip(".:")
        parts = tuple(part for part in text.split("/") if part not in ("", "."))
        return Found(start, start + len(text), Value(PATH, parts))
    return _quantity(match, lexicon)


def find_values(text: str, lexicon: Lexicon) -> Iterator[Found]:
    done = 0
    for match in _pattern(text.isascii()).finditer(text):
        if match.start() >= done and (found := _read(match, lexicon)):
            done = found.end
            yield found
