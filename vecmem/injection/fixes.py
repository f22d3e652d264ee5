"""Where an error has been met before: notes that quote it, and the turn that fixed it."""

from __future__ import annotations

import re
from collections.abc import Sequence

from vecmem.store import triggers
from vecmem.store.database import Sql
from vecmem.store.scope import Scope
from vecmem.text.failures import Error, plain_words, quotes
from vecmem.text.terms import index_terms
from vecmem.text.triggers import SHORTEST_QUOTE

_INDEXES = ("note_words", "live_words", "archived_words")
_MOST_TERMS = 8
_MOST_TURNS = 80  # that are read after the one with the error
_MOST_REPLIES = 3  # of the person, after which the conversation has moved on

_FIXED = (
    r"(?i)\b(?:fixed|resolved|solved|(?:the|a) fix\b(?! for)|fix:|to fix (?:it|this)|solution|root cause|caused by"
    r"|workaround|works now|now (?:works|passes)|(?:problem|issue|cause|bug) was)"
    r"|해결|고쳤|수정했|原因是|已修复|解决"
)
_UNFIXED = (
    r"(?i)(?:\bnot|n't|\bnever|\bunable to|\bno)\W+(?:\w+\W+){0,2}(?:fix|resolv|solv|solution)"
)
_ANNOUNCES = r"(?i)(?:^|(?<=[.!]))\s*(?:now,? )?(?:let me|let's|i'll|i will)\b[^.!\n]*"
_STILL_FAILS = r"(?i)\bstill\b|\bsame error\b|(?:\bnot|n't) (?:work|help|fix)"
_WORKED = r"(?i)\b(?:that|it|this) (?:worked|works|fixed it|did it)|\bworks now\b"

Span = tuple[int, int]


def _is_same(error: Error, text: str) -> bool:
    if not quotes(text, error.message):
        return False
    return not error.is_stock or bool(error.place and error.place in text)


def quoting(sql: Sql, errors: Sequence[Error], scope: Scope) -> dict[int, Span]:
    """The memories that quote one of the errors, each with its passage."""
    found: dict[int, Span] = {}
    for error in errors:
        # Plain words only: an identifier's terms depend on what stands next to it.
        steady = set(plain_words(error.message))
        words = [word for word in re.findall(r"\w+", error.message) if word.lower() in steady]
        terms = sorted({*index_terms(" ".join(words)).split()}, key=len)[-_MOST_TERMS:]
        if len(words) < SHORTEST_QUOTE or len(terms) < 2:
            continue
        for table in _INDEXES:
            for key, start, stop in triggers.holding_all(sql, table, terms, scope):
                if key not in found and _is_same(error, triggers.text(sql, key)):
                    found[key] = start, stop
    return found


def _tells_of_fix(text: str) -> int:
    """How many of its phrases do. Saying what one is about to do does not count."""
    done = re.sub(_ANNOUNCES, " ", text)
    return 0 if re.search(_UNFIXED, done[:300]) else len(re.findall(_FIXED, done))


def _exchanges(turns: list[tuple[int, str | None, str]]) -> list[tuple[str, list[tuple[int, str]]]]:
    """What the person said, each time with the turns that answer it."""
    exchanges: list[tuple[str, list[tuple[int, str]]]] = []
    for key, speaker, text in turns:
        is_person = (speaker or "").lower() in ("user", "human")
        if is_person or not exchanges:
            exchanges.append((text if is_person else "", []))
        if not is_person:
            exchanges[-1][1].append((key, text))
    return exchanges


def fix_after(
    sql: Sql, turn: int, errors: Sequence[Error], scope: Scope
) -> tuple[int, Span] | None:
    """The turn, and the part of it, that says how the error in this turn was fixed."""
    about = set(index_terms(" ".join(error.message for error in errors)).split())

    def worth(text: str) -> int:
        return min(_tells_of_fix(text), 3) * 2 + len(about.intersection(index_terms(text).split()))

    exchanges = _exchanges(triggers.turns_from(sql, turn, scope, _MOST_TURNS))
    for at, (asked, answers) in enumerate(exchanges[:_MOST_REPLIES]):
        if at and not (re.search(_STILL_FAILS, asked) or len(asked) < 30 or worth(asked) > 1):
            return None  # the person has turned to something else
        reply = exchanges[at + 1][0][:200] if at + 1 < len(exchanges) else ""
        if re.search(_STILL_FAILS, reply):
            continue
        told = [answer for answer in answers if _tells_of_fix(answer[1])]
        if candidates := told or (answers[-1:] if re.search(_WORKED, reply) else []):
            key, text = max(reversed(candidates), key=lambda answer: worth(answer[1]))
            return key, max(triggers.spans(sql, key), key=lambda span: worth(text[slice(*span)]))
    return None
