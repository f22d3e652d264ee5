"""Past conversations, and what they were told."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vecmem.text.safe import one_line
from vecmem_cli.screen import Part, Screen
from vecmem_cli.views.words import counted, day, minute, separated

if TYPE_CHECKING:
    from collections.abc import Sized

    from vecmem import Injection, Injections, Memory, Threads, Transcript

OUTCOME_STYLES = {"opened": "green", "used": "green", "unhelpful": "red"}
_OCCASIONS = {
    "start": "the start of a conversation",
    "prompt": "a prompt",
    "action": "something that the agent did",
}


def occasion(injection: Injection) -> str:
    return f'"{one_line(injection.prompt)}"' if injection.prompt else _OCCASIONS[injection.occasion]


def speaker_style(turn: Memory, first: Memory) -> str:
    return "bold cyan" if turn.speaker == first.speaker else "bold magenta"


def _more(screen: Screen, found: Sized, total: int, noun: str) -> None:
    if total > len(found):
        screen.line((f"{len(found)} of {counted(total, noun)}; --limit shows more.", "dim"))


def threads(screen: Screen, found: Threads) -> None:
    if not found:
        screen.line("No conversations here.", (" Bring them in: vecmem import --discover", "dim"))
    several_projects = len({each.project for each in found}) > 1
    for each in found:
        facts = [minute(each.ended_at), counted(each.turns, "turn")]
        if several_projects:
            facts.append(one_line(each.project or "global"))
        id, title = (one_line(each.id), "cyan"), one_line(each.title)
        if screen.fancy:
            screen.clipped((title, "bold"))
            screen.line(id, *separated(screen, [(fact, "dim") for fact in facts]), indent=2)
        else:
            screen.table([], [[id, title, *facts]])
    _more(screen, found, found.total, "conversation")


def transcript(screen: Screen, found: Transcript) -> None:
    facts = [found.project or "global", found.source, counted(len(found.turns), "turn")]
    screen.line((one_line(found.title), "bold"))
    screen.line(
        (one_line(found.id), "cyan"),
        *separated(screen, [(one_line(fact), "dim") for fact in facts if fact]),
    )
    last_day = None
    for turn in found.turns:
        when = minute(turn.created_at)
        when = when.partition(" ")[2] if day(turn.created_at) == last_day else when
        last_day = day(turn.created_at)
        screen.line()
        screen.line(
            (one_line(turn.speaker or "said"), speaker_style(turn, found.turns[0])),
            *separated(screen, [(fact, "dim") for fact in (when, one_line(turn.id)) if fact]),
        )
        screen.text(turn.text, indent=2)


def injections(screen: Screen, found: Injections) -> None:
    if not found:
        screen.line("Nothing was injected here in the last 30 days.")
    for number, block in enumerate(found):
        if number:
            screen.gap()
        facts = [f"#{block.number}", block.session and f"session {block.session}", block.project]
        screen.line(
            (minute(block.at), "bold"),
            *separated(screen, [(one_line(fact), "dim") for fact in facts if fact]),
            hang=2,
        )
        screen.line(("for ", "dim"), occasion(block), indent=2, hang=4)
        for each in block.memories:
            verdict = ("shown    ", "green") if each.shown else ("offered  ", "yellow")
            outcome: list[Part] = []
            if each.outcome:
                outcome = ["; ", (each.outcome, OUTCOME_STYLES[each.outcome])]
            id = (one_line(each.id), "cyan")
            screen.line(verdict, id, f"  {one_line(each.title)}", indent=2, hang=9)
            screen.line((each.why, "dim"), *outcome, indent=11)
    _more(screen, found, found.total, "injection")
