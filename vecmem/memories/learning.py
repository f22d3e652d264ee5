"""Learnt cues: the prompts that brought a memory, and whether it then helped."""

from __future__ import annotations

import re
from collections.abc import Iterable

from vecmem.core.clock import DAY
from vecmem.core.errors import VecmemError, quoted
from vecmem.core.records import Outcome
from vecmem.store import injections, memories
from vecmem.store.database import Sql
from vecmem.store.memories import Lesson, Row
from vecmem.text.safe import one_line

LENGTH = 240  # characters of a prompt
MOST = 5  # for a memory, of each sign
HALF_LIFE_DAYS = 90
IN_VAIN = 0.9  # what is left of a helpful lesson each time that the memory is shown and not used
FADED = 0.1
# Without a session, a credit is taken to be for a block of the last few hours.
RECENT_SECONDS = 6 * 3600
# Opening a memory says only that its title looked right.
_STRENGTHS = {Outcome.OPENED: 0.6, Outcome.USED: 1.0, Outcome.UNHELPFUL: -1.0}


def as_cue(prompt: str) -> str:
    """Masked before it is cut, since half a secret would not be recognised."""
    from vecmem.text.secrets import mask_secrets

    return one_line(mask_secrets(prompt[: 20 * LENGTH])[0], LENGTH)


def _left(lesson: Lesson, in_vain: list[float], now: float) -> float:
    """From 0 to 1, whatever its sign."""
    misses = sum(at > lesson.at for at in in_vain) if lesson.strength > 0 else 0
    by_age: float = 0.5 ** (max(now - lesson.at, 0) / DAY / HALF_LIFE_DAYS)
    left = abs(lesson.strength) * by_age * IN_VAIN**misses
    return left if left >= FADED else 0.0


def strengths(sql: Sql, keys: Iterable[int], now: float) -> dict[int, list[float]]:
    """What is left of each lesson of these memories."""
    found = {}
    for row in memories.by_keys(sql, keys):
        in_vain = injections.shown_in_vain(sql, row.key)
        found[row.key] = [_left(lesson, in_vain, now) for lesson in row.lesson_list]
    return found


def _save(sql: Sql, row: Row, lessons: list[Lesson]) -> None:
    taught = row._replace(lessons=memories.encode_list(lessons))
    if taught != row:
        from vecmem.memories import indexing

        memories.mark(sql, row.key, lessons=taught.lessons)
        indexing.index(sql, taught, None, old=row)


def brought(sql: Sql, key: int, session: str | None, now: float) -> injections.Brought | None:
    return injections.last_of(sql, key, 0 if session else now - RECENT_SECONDS, session)


def is_news(last: injections.Brought, outcome: Outcome) -> bool:
    """A verdict may correct an earlier one, but opening a memory again says nothing more."""
    return last.outcome is None or outcome not in (Outcome.OPENED, last.outcome)


def learn(
    sql: Sql,
    row: Row,
    outcome: Outcome,
    session: str | None,
    now: float,
    *,
    cues: bool,
    injection: int | None = None,
) -> str | None:
    """Log what became of a memory. Gives the prompt that it has learnt from, if any."""
    if injection is None:
        last = brought(sql, row.key, session, now)
    elif not (last := injections.in_block(sql, row.key, injection)):
        message = f"injection {injection} did not bring {quoted(row.id)}"
        raise VecmemError("not_found", message, "see `vecmem injections`")
    if last is None:
        return None
    prompt = last.prompt if cues and not row.sealed else None
    if not is_news(last, outcome):
        return prompt
    injections.set_outcome(sql, row.key, last.injection, outcome)
    if prompt is None:
        return None
    new = Lesson(prompt, _STRENGTHS[outcome], now)
    same = [old for old in row.lesson_list if old.text.casefold() == prompt.casefold()]
    if same and outcome is Outcome.OPENED:
        new = new._replace(strength=max(new.strength, same[0].strength))
    lessons = [*(old for old in row.lesson_list if old not in same), new]
    alike = [old for old in lessons if (old.strength > 0) == (new.strength > 0)]
    _save(sql, row, [old for old in lessons if old not in alike[:-MOST]])
    return prompt


def unlearn(sql: Sql, row: Row, cue: str | None) -> list[Lesson]:
    """Remove a memory's learnt cues, or those that begin with `cue`. Gives those removed."""
    gone = [
        old for old in row.lesson_list if old.text.casefold().startswith((cue or "").casefold())
    ]
    _save(sql, row, [old for old in row.lesson_list if old not in gone])
    injections.drop_prompts(sql, [old.text for old in gone])
    return gone


def drop_faded(sql: Sql, now: float) -> None:
    injections.drop_prompts_before(sql, now - injections.PROMPT_KEPT_DAYS * DAY)
    for row in memories.taught(sql):
        left = strengths(sql, [row.key], now)[row.key]
        _save(sql, row, [old for old, kept in zip(row.lesson_list, left, strict=True) if kept])


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def forget_prompts(sql: Sql, key: int, texts: Iterable[str], *others: int) -> bool:
    """Wipe every prompt that may give a memory's texts away, from the log and from all lessons.

    Those are the prompts that brought it, that stand in it, or that hold most of its words.
    `others` are further memories, whose texts are among these. True if there were any.
    """
    secrets = [(flat := one_line(text).casefold(), _words(flat)) for text in texts]
    taught = memories.taught(sql)
    known = {*injections.prompts(sql), *(old.text for row in taught for old in row.lesson_list)}
    keys = {key, *others}
    unwanted = {prompt for each in keys for prompt in injections.prompts(sql, each)}
    for prompt in known:
        flat = prompt.casefold().removesuffix("…")
        said = _words(flat)
        if any(flat in text or len(words & said) > 0.6 * len(words) for text, words in secrets):
            unwanted.add(prompt)
    injections.drop_prompts(sql, unwanted)
    for row in taught:
        if row.key not in keys:
            _save(sql, row, [old for old in row.lesson_list if old.text not in unwanted])
    return bool(unwanted)
