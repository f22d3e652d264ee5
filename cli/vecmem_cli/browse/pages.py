"""What stands beside a list: a memory, a conversation, an injection, or notes side by side."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher, unified_diff
from typing import TYPE_CHECKING

from rich.box import Box
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from vecmem.text.safe import one_line
from vecmem_cli.browse.prose import LONGEST, prose
from vecmem_cli.screen import Part, styled
from vecmem_cli.views import conversations, detail
from vecmem_cli.views.gists import body_start
from vecmem_cli.views.memories import marks, text_of
from vecmem_cli.views.words import age, counted, dotted, minute, place

if TYPE_CHECKING:
    from vecmem import Detail, Injected, Injection, Memory, Transcript

_DIVIDED = Box("    \n  │ \n    \n  │ \n    \n    \n  │ \n    \n")
_COMPARED_WORDS = 2_000
_EDITS_SHOWN, _LINES_OF_AN_EDIT, _LINE_LENGTH = 20, 20, 600


def _section(name: str) -> Iterator[RenderableType]:
    yield Text()
    yield Rule(Text(name, "dim"), align="left", style="dim")


def _facts(facts: Mapping[str, Part | None]) -> Table:
    table = Table.grid(padding=(0, 1))
    table.add_column(style="dim", no_wrap=True)
    table.add_column(overflow="fold")
    for label, value in facts.items():
        if value:
            table.add_row(label, styled(value))
    return table


def _identity(memory: Memory, *, conflicts: bool = True) -> Text:
    facts = [(one_line(memory.id), "cyan"), (one_line(place(memory.project)), "dim")]
    shown = [mark for mark in marks(memory) if conflicts or not mark[0].startswith("conflicts")]
    return styled(*dotted([*facts, *shown]))


def _note(memory: Memory) -> Iterator[RenderableType]:
    """Under its title, unless it begins by saying that itself."""
    text, title = text_of(memory), one_line(memory.title)
    if start := body_start(text):
        heading = re.sub(r"(?m)^ *#+ +", "", text[:start]).strip().replace("\n\n", "\n")
        yield styled(
            (heading if title[-20:].rstrip("…") in heading else f"{title}\n{heading}", "bold")
        )
    elif memory.thread is None and title.removesuffix("…") not in one_line(
        text.replace("**", ""), 200
    ):
        yield styled((title, "bold"))
    yield _identity(memory)
    yield Text()
    yield prose(text[start:], keep_breaks=memory.thread is not None)


def _turn_in_brief(arrow: str, turn: Memory) -> Text:
    return styled((f"{arrow} {one_line(f'{turn.speaker or arrow}: {turn.text}', 200)}", "dim"))


def _edit(before: str, after: str) -> Iterator[Text]:
    """The lines that went and came."""
    old, new = (text[:LONGEST].splitlines() for text in (before, after))
    changed = [
        line for line in unified_diff(old, new, n=0) if line[0] in "+-" and line[1:].strip()
    ][2:]
    for line in changed[:_LINES_OF_AN_EDIT]:
        yield styled(
            (f"{line[0]} {one_line(line[1:], _LINE_LENGTH)}", "green" if line[0] == "+" else "red")
        )
    if len(changed) > _LINES_OF_AN_EDIT:
        yield Text(f"and {len(changed) - _LINES_OF_AN_EDIT:,} more lines", "dim")


def memory_page(memory: Detail, width: int) -> Group:
    parts = list(_note(memory))
    if memory.before or memory.after:
        parts += _section("In its conversation")
        parts += [_turn_in_brief("↱", turn) for turn in memory.before]
        parts += [_turn_in_brief("↳", turn) for turn in memory.after]
    facts = detail.facts(memory)
    del facts["title"], facts["vectors"]
    parts += [*_section("About"), _facts(facts), *_section("Retention")]
    parts += [styled(*line) for line in detail.curve(memory, width, margin=4)]
    if memory.history:
        parts += _section(f"History ({len(memory.history)})")
        texts = [*(old.text for old in memory.history), memory.text]
        for at in reversed(range(len(memory.history))[-_EDITS_SHOWN:]):
            parts.append(Text(f"Edited on {minute(memory.history[at].replaced_at)}", "dim"))
            parts += _edit(texts[at], texts[at + 1])
    return Group(*parts)


def conversation_page(found: Transcript, most: int | None = None) -> Group:
    facts = [place(found.project), found.source, counted(len(found.turns), "turn")]
    parts: list[RenderableType] = [
        styled(*dotted([(one_line(found.id), "cyan"), *((one_line(f), "dim") for f in facts if f)]))
    ]
    for turn in found.turns[:most]:
        who = one_line(turn.speaker or "said"), conversations.speaker_style(turn, found.turns[0])
        parts += [Text(), styled(*dotted([who, (minute(turn.created_at), "dim")]))]
        parts.append(Padding(prose(turn.text, keep_breaks=True), (0, 0, 0, 2)))
    if most and len(found.turns) > most:
        parts += [Text(), Text(f"enter shows all {len(found.turns):,} turns.", "dim")]
    return Group(*parts)


def injection_page(block: Injection, entry: Injected, memory: Memory) -> Group:
    others = [each.id for each in block.memories if each is not entry]
    outcome = entry.outcome and (entry.outcome, conversations.OUTCOME_STYLES[entry.outcome])
    facts: dict[str, Part | None] = {
        "for": (conversations.occasion(block), "bold"),
        "was": "shown with its text" if entry.shown else "offered by id and title",
        "why": entry.why,
        "then": outcome or ("neither opened nor credited", "dim"),
        "when": f"{minute(block.at)} ({age(block.at)})",
        "session": block.session and one_line(block.session),
        "with": one_line(", ".join(others)),
    }
    return Group(_facts(facts), *_section("The memory, as it is now"), *_note(memory))


def _words(text: str) -> list[re.Match[str]]:
    return list(re.finditer(r"\w+", text))[:_COMPARED_WORDS]


def unshared(text: str, other: str) -> list[tuple[int, int]]:
    """The spans of the words that the other text does not have there."""
    own = _words(text[:LONGEST])
    ours, theirs = ([w[0].casefold() for w in words] for words in (own, _words(other[:LONGEST])))
    changes = SequenceMatcher(None, ours, theirs).get_opcodes()
    return [
        (own[start].start(), own[stop - 1].end())
        for change, start, stop, _, _ in changes
        if change in ("replace", "delete")
    ]


def side(label: str, memory: Memory, spans: Sequence[tuple[int, int]], at: int = 0) -> Group:
    """Plain text and no Markdown, so that the words which differ can be pointed out.

    It leaves out the text before `at`, and has the title in its place.
    """
    text = text_of(memory)[: at + LONGEST]
    parts: list[Part] = [(f"{one_line(memory.title)}\n… ", "dim")] if at else []
    for start, stop in spans:
        parts += [text[at:start], (text[start:stop], "bold underline yellow")]
        at = stop
    facts = [age(memory.edited_at or memory.created_at), counted(memory.uses, "use")]
    return Group(
        styled(*dotted([(label, "bold"), *((fact, "dim") for fact in facts)])),
        _identity(memory, conflicts=False),
        Text(),
        styled(*parts, text[at:]),
        Text(),
    )


def side_by_side(left: RenderableType, right: RenderableType) -> Table:
    table = Table(box=_DIVIDED, show_header=False, show_edge=False, pad_edge=False, expand=True)
    table.border_style = "dim"
    for _ in range(2):
        table.add_column(ratio=1, overflow="fold")
    table.add_row(left, right)
    return table
