"""One memory in full, with its retention curve."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from vecmem.core import clock
from vecmem.text.safe import one_line
from vecmem_cli.screen import Part, Screen
from vecmem_cli.views.memories import marks, text_of
from vecmem_cli.views.words import TIER_STYLES, age, day, minute, place

if TYPE_CHECKING:
    from vecmem import Detail, Memory

_BLOCKS = " ▁▂▃▄▅▆▇█"
_COLD = "░"  # which needs no colour
_HEIGHT = 5
_NARROWEST = 21  # columns, for its two dates
_REVISIONS_SHOWN = 10
_TURN_LENGTH = 300


def curve(memory: Detail, width: int, margin: int = 9) -> Iterator[list[Part]]:
    """The lines of a chart, which leaves out points where it would be wider than `width`."""
    last, room = len(memory.curve) - 1, max(_NARROWEST, width - margin - 2)
    count = min(room, last + 1)
    points = (memory.curve[round(step * last / (count - 1))] for step in range(count))
    times, values = zip(*points, strict=True)
    top, cold = max(values) or 1.0, memory.goes_cold_at
    today = min(range(count), key=lambda at: abs(times[at].timestamp() - clock.now()))
    styles = ["blue" if cold and when >= cold else "yellow" for when in times]
    styles[today] = "bold"
    for level in reversed(range(_HEIGHT)):
        eighths = [min(8, max(0, round((value / top * _HEIGHT - level) * 8))) for value in values]
        label = f"{top:.2f}" if level == _HEIGHT - 1 else "0" if level == 0 else ""
        bars = [
            ((_COLD if n >= 4 or level == 0 else " ") if style == "blue" else _BLOCKS[n], style)
            for n, style in zip(eighths, styles, strict=True)
        ]
        yield [(f"{label:>{margin}} │", "dim"), *bars]
    indent = " " * (margin + 2)
    yield [(f"{'':{margin}} └{'─' * today}┬{'─' * (count - today - 1)}", "dim")]
    yield [(f"{indent}{day(times[0])}{day(times[-1]):>{count - 10}}", "dim")]
    yield [
        (f"{indent}┬ today  ", "dim"),
        ("█", "yellow"),
        (" warm  ", "dim"),
        (_COLD, "blue"),
        (" cold", "dim"),
    ]


def _curve(screen: Screen, memory: Detail) -> None:
    if screen.fancy:
        screen.gap()
        for line in curve(memory, screen.width):
            screen.line(*line)
        return
    times, values = zip(*memory.curve, strict=True)
    top = max(values) or 1.0
    spark = "".join(_BLOCKS[max(1, round(value / top * 8))] for value in values[::2])
    screen.line(f"{'curve':11}{day(times[0])} {spark} {day(times[-1])}")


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


def facts(memory: Detail) -> dict[str, Part | None]:
    tier = f"{memory.tier}, dormant" if memory.dormant else memory.tier
    return {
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
        "shared": ", ".join(memory.shared_with),
        "source": memory.source,
        "file": memory.file and f"{memory.file} ({memory.file_state or 'not checked'})",
        "uses": _uses(memory),
        "tier": (tier, TIER_STYLES[memory.tier]),
        "vectors": memory.place,
        "retention": f"{memory.retention:.2f}; {_outlook(memory)}",
    }


def detail(screen: Screen, memory: Detail) -> None:
    flags: list[Part] = [part for mark in marks(memory) for part in ("  ", mark)]
    screen.line((one_line(memory.id), "bold cyan"), (f"  {place(memory.project)}", "dim"), *flags)
    screen.gap()
    _turns(screen, "↱", memory.before)
    screen.text(text_of(memory), indent=2 if screen.fancy else 0)
    _turns(screen, "↳", memory.after)
    screen.line()
    for label, value in facts(memory).items():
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
