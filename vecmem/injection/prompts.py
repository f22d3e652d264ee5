"""Which memories a prompt gets: a few shown, a few more offered, and often none."""

from __future__ import annotations

from dataclasses import dataclass

from vecmem.injection.delivery import Conversation, Pick
from vecmem.injection.repeats import Facts
from vecmem.recall import ordering, ranking
from vecmem.recall.excerpts import best_span, runner_up
from vecmem.recall.gather import Effort
from vecmem.recall.query import Query
from vecmem.recall.scoring import Scored
from vecmem.store import memories
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.text.stems import stem
from vecmem.workspace.workspace import Workspace


@dataclass(frozen=True)
class Bars:
    """The probabilities from which a memory is shown or offered, and the most of each."""

    show: float
    show_next: float  # once one is shown, the agent has been interrupted already
    offer: float
    shown: int
    in_all: int


BARS = {
    "quiet": Bars(show=0.45, show_next=0.4, offer=0.25, shown=2, in_all=3),
    "balanced": Bars(show=0.32, show_next=0.25, offer=0.1, shown=3, in_all=5),
    "eager": Bars(show=0.2, show_next=0.2, offer=0.06, shown=4, in_all=7),
}
# The bars are higher for a fact or a turn. Its title costs as much as its text, and its weights come
# mostly from made-up queries, which are to the point more often than real prompts are.
SHORT_MARGIN = 0.1
# Notes were written to be read again, and turns were not. Small talk has its like in every
# conversation, so a turn must also share several words with the prompt.
MOST_TURNS, TURN_WORDS, TURN_DISCOUNT = 2, 3, 0.6

_EFFORT = Effort(blended=32, by_keyword=12, notes=16, judged_notes=20, judged_turns=8, pool=5)
_STEERING = """
    again agree ahead alright anyway approve awesome back carry continue cool correct done exactly
    fine finish fix go good great hello help hey hi hmm keep let lgtm look lol next nice nope now
    oh ok okay one perfect pls proceed redo repeat resume retry right see sorry sound start still
    stop sure thank thanks thing think thx time try undo wait well work wrong yeah yep yes yet
"""
_STEERING_TERMS = frozenset(map(stem, _STEERING.split()))


@dataclass(frozen=True)
class Weighed:
    """A candidate, and its pick; or, with none, why it was passed over."""

    row: Row
    scored: Scored
    pick: Pick | None
    why: str


def _has_subject(query: Query) -> bool:
    """ "Try again" and "looks good, go ahead" only steer the agent."""
    return query.subject and not _STEERING_TERMS.issuperset(query.spans)


def _chance(scored: Scored) -> float:
    return scored.probability * (TURN_DISCOUNT if scored.is_turn else 1)


def _objection(row: Row, scored: Scored, query: Query, conversation: Conversation) -> str:
    parts = scored.judgement.parts if scored.judgement else {}
    if not (_has_subject(query) or parts.get("cue_words")):
        return "the prompt has no subject"
    if conversation.knows(row):
        return "the host has loaded its file"
    if conversation.has_said(row):
        return "it was said in this conversation"
    if scored.is_turn and scored.judgement and scored.judgement.shared_words < TURN_WORDS:
        return f"a turn must share {TURN_WORDS} words with the prompt"
    return ""


def weigh(
    sql: Sql, workspace: Workspace, prompt: str, conversation: Conversation, notices: list[str]
) -> list[Weighed]:
    """Every candidate that was judged, the likeliest first."""
    model = ranking.ready_model(workspace, notices, catch_up=0, download=False)
    scope, archive = conversation.scope, ranking.Archive.NOTES_BY_KEYWORD
    found = ranking.rank(
        sql, workspace, model, prompt, scope, _EFFORT, conversation.now, notices, archive=archive
    )
    bars = BARS[workspace.config.inject_mode]
    # From here on the score is the chance, so that a conflict's newer side is put first by that.
    judged = [scored.rescored(_chance(scored)) for scored in found.order if scored.judgement]
    judged.sort(key=lambda scored: -scored.score)
    likely = ordering.newer_first(
        sql, workspace, [s for s in judged if s.score >= bars.offer], judged, scope
    )
    order = [*likely, *(s for s in judged if all(s.key != other.key for other in likely))]

    weighed: list[Weighed] = []
    picked: list[tuple[Row, Pick]] = []
    facts = Facts(sql)
    rows = memories.by_keys(sql, [scored.key for scored in order[: len(likely) + 5]])
    for stored, scored in zip(rows, order, strict=False):
        row = workspace.keys.open(sql, stored)
        threads = [other.thread for other, _ in picked if other.thread is not None]
        why = _objection(row, scored, found.query, conversation)
        is_note = scored.judgement is not None and scored.judgement.form == "note"
        score = scored.score - (0 if is_note else SHORT_MARGIN)
        if not why and score < bars.offer:
            why = "it is too unlikely to offer"
        elif not why and len(picked) == bars.in_all:
            why = f"{bars.in_all} others are likelier"
        elif not why and scored.is_turn and (len(threads) == MOST_TURNS or row.thread in threads):
            why = "likelier turns have been taken"
        if not why and (first := facts.told_by(row, best_span(row.text, scored))):
            why = f"{first} says the same"
        if why:
            weighed.append(Weighed(row, scored, None, why))
            continue
        others = sum(pick.shown for _, pick in picked)
        shown = score >= (bars.show_next if others else bars.show) and others < bars.shown
        span = best_span(row.text, scored) if shown else None
        also = runner_up(scored, span) if span and not others else None
        pick = Pick(row.key, span, shown, asked=True, probability=scored.probability, also=also)
        picked.append((row, pick))
        weighed.append(Weighed(row, scored, pick, ""))
    return weighed
