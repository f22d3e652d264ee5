"""Notes on how things stood at a time that is now long past. A rule does not go stale."""

from __future__ import annotations

import re
from collections.abc import Iterator

from vecmem.core import clock
from vecmem.core.config import Config
from vecmem_adapters.claude_memory.findings import Finding, Flaw
from vecmem_adapters.claude_memory.notes import BACKGROUND, Note

_TIMELESS = ("feedback", "user")  # Claude Code's types for rules, and for facts about the user
_SHORT = 1_000  # characters; in a longer note, only the words beside its date speak for all of it
_PASSING = re.compile(
    r"""\b(?: as\ of | currently | at\ the\ moment | right\ now | for\ now | temporar(?:y|ily) | so\ far
    | in[ -]progress | under\ ?way | ongoing | wip | todo | pending | unresolved | not\ yet
    | (?:is|are|still)\ (?:open|blocked|broken|failing|frozen) | (?:blocked|waiting)\ (?:on|by|for)
    | (?:this|next)\ (?:week|month|quarter|sprint) | next\ steps? | current\ (?:status|state|sprint|work)
    | deadline | due\ (?!to) | until | planned | scheduled | upcoming | freeze | status: )(?![a-z])
    | 진행\ ?중 | 현재 | 예정 | 임시 | 까지 | 进行中 | 目前 | 暂时 | 截止 | 计划""",
    re.IGNORECASE | re.VERBOSE,
)


def _tells_of_its_time(note: Note, line: int) -> bool:
    blocks = [block for block in note.blocks if not BACKGROUND.match(block.prose)]
    if len(note.text) > _SHORT:
        dated = [block for block in note.blocks if block.line <= line][-1:]
        blocks = [block for block in blocks if block in dated or block is blocks[0]]
    said = [note.path.stem.replace("_", " "), note.description, *(b.prose for b in blocks)]
    return any(map(_PASSING.search, said))


def stale(note: Note, config: Config) -> Iterator[Finding]:
    # A date in an index of links is one entry's, and says nothing of the others.
    if note.type in _TIMELESS or (note.is_index and any(block.links for block in note.blocks)):
        return
    if newest := note.newest_date():
        day, line = newest
        age = (clock.moment(clock.now()).date() - day).days
        if age > config.stale_days and _tells_of_its_time(note, line):
            message = f"its newest date is {day}, {age:,} days ago"
            step = "check that it still holds, then add today's date or retire the note"
            yield Finding(note.file, line, Flaw.STALE, message, step)
