"""One memory in full, with its retention curve."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from vecmem.core import clock
from vecmem.text.safe import one_line
from vecmem_cli.screen import Part, Screen
from vecmem_cli.views.memories import marks, text_of
from vecmem_cli.views.words import TIER_STYLES, age, day, minute, place

if TYPE_CHECKING:
    from vecmem import Detail, Memory

_BLOCKS = " ▁▂▃▄▅▆▇█"
_HEIGHT = 5
_REVISIONS_SHOWN = 10
_TURN_LENGTH = 300


def _curve(screen: Screen, memory: Detail) -> None:
    times, values = zip(*memory.curve, strict=True)
    top = max(values) or 1.0
    if not screen.fancy:
        spark = "".join(_BLOCKS[max(1, round(value / top * 8))] for value in values[::2])
        screen.line(f"{'curve':11}{day(times[0])} {spark} {day(times[-1])}")
        return
    today = min(range(len(times)), key=lambda at: abs(times[at].timestamp() - clock.now()))
    cold = memory.goes_cold_at
    styles = ["blue" if cold and when >= cold else "yellow" for when in times]
    styles[today] = "bold bright_white"
    screen.gap()
    for level in reversed(range(_HEIGHT)):
        eighths = [min(8, max(0, round((value / top * _HEIGHT - level) * 8))) for value in values]
        label = f"{top:.2f}" if level == _HEIGHT - 1 else "0" if level == 0 else ""
        screen.line(
            (f"{label:>9} │", "dim"), *zip((_BLOCKS[n] for n in eighths), styles, strict=True)
        )
    screen.line((f"{'':9} └{'─' * today}┬{'─' * (len(times) - today - 1)}", "dim"))
    screen.line((f"{'':11}{day(times[0])}{day(times[-1]):>{len(times) - 10}}", "dim"))
    screen.line(
        f"{'':11}",
        ("┬ today  ", "dim"),
        ("█", "yellow"),
        (" in the hot index  ", "dim"),
        ("█", "blue"),
        (" cold", "dim"),
    )


def _outlook(memory: Detail) -> str:
    cold = memory.goes_cold_at
    if cold is None:
        return "never goes cold"
    if memory.tier == "cold":
        return f"cold since {day(cold)}; a use brings it back"
    return f"goes cold on {day(cold)} unless it is used"


def _uses(memory: Detail) -> str:
    if memory.last_used_at is None:
        return "none yet"
    layers = ", ".join(
        f"{count} {layer}" for layer, count in Counter(u.layer for u in memory.use_log).items()
    )
    return f"{layers}; last {age(memory.last_used_at)}"


def _turns(screen: Screen, arrow: str, turns: Sequence[Memory]) -> None:
    for turn in turns:
        said = one_line(f"{turn.speaker or 'said'}: {turn.text}", _TURN_LENGTH)
        screen.line((f"{arrow} [{one_line(turn.id)}] {said}", "dim"), hang=2)


def _cues(cues: Sequence[str]) -> str:
    return ", ".join(f'"{one_line(cue)}"' for cue in cues)


def detail(screen: Screen, memory: Detail) -> None:
    flags: list[Part] = [part for mark in marks(memory) for part in ("  ", mark)]
    screen.line((one_line(memory.id), "bold cyan"), (f"  {place(memory.project)}", "dim"), *flags)
    screen.gap()
    _turns(screen, "↱", memory.before)
    screen.text(text_of(memory), indent=2 if screen.fancy else 0)
    _turns(screen, "↳", memory.after)
    screen.line()
    tier = f"{memory.tier}, dormant" if memory.dormant else memory.tier
    facts: dict[str, Part | None] = {
        "title": one_line(memory.title),
        "cues": _cues(memory.cues),
        "learnt": _cues([cue.text for cue in memory.learnt_cues if cue.helpful]),
        "not for": _cues([cue.text for cue in memory.learnt_cues if not cue.helpful]),
        "kind": f"{memory.kind}, importance {memory.importance:g}, emotion {memory.emotion:g},"
        f" privacy {memory.privacy}",
        "created": f"{minute(memory.created_at)} ({age(memory.created_at)})",
        "tags": ", ".join(memory.tags),
        "thread": memory.thread and f"{memory.thread}, position {memory.position}",
        "speaker": memory.speaker,
        "author": memory.author,
        "source": memory.source,
        "file": memory.file and f"{memory.file} ({memory.file_state or 'not checked'})",
        "uses": _uses(memory),
        "tier": (tier, TIER_STYLES[memory.tier]),
        "vectors": memory.place,
        "retention": f"{memory.retention:.2f}; {_outlook(memory)}",
    }
    for label, value in facts.items():
        if value:
            screen.line((f"{label:11}", "dim"), value, hang=11)
    _curve(screen, memory)
    if memory.history:
        screen.line()
        screen.line(("Earlier texts", "bold"), (f" ({len(memory.history)})", "dim"))
    for revision in reversed(memory.history[-_REVISIONS_SHOWN:]):
        screen.line(
            (f"until {day(revision.replaced_at)}  ", "dim"), one_line(revision.text, 300), hang=18
        )
