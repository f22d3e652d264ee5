"""Whether a hit answers the query at all. Something always ranks first; that proves nothing.

One shared word is weak evidence, since words have several senses ("train a classifier",
"the release train"). Two are much stronger, and so is closeness in meaning.
"""

from __future__ import annotations

from vecmem.recall.query import Query
from vecmem.recall.scoring import Match, Scored
from vecmem.text.scripts import latin_share

# Similarities, on the default model's scale.
CLOSE = 0.33  # enough by itself
SUPPORTING = 0.2  # enough with two shared words, or with half of the query's weight
# Shares of the query's weight.
NEARLY_ALL, MOST, HALF, SOME, A_LITTLE = 0.85, 0.6, 0.5, 0.2, 0.1
TURN_CLOSE, TURN_WORDS = 0.5, 3  # what it takes to inject a turn
BESIDE_THE_BEST = 0.55  # a hit with less of the best one's own score only touches the subject


def _shared_words(match: Match, query: Query) -> int:
    """Overlapping terms are one word of the query: 컴포, 포넌 and 넌트 are 컴포넌트."""
    runs: list[list[int]] = []
    for start, end in sorted(query.spans[term] for term in match.matched if term in query.spans):
        if runs and start < runs[-1][1]:
            runs[-1][1] = max(end, runs[-1][1])
        else:
            runs.append([start, end])
    return len(runs)


def _fits_the_cues(match: Match, query: Query) -> bool:
    found, period = match.found, query.period
    said = not query.speakers or found.speaker in query.speakers or match.coverage >= HALF
    dated = not period or period.holds(found.created_at) or match.coverage >= NEARLY_ALL
    return bool(period or query.speakers) and said and dated


def is_relevant(match: Match, query: Query) -> bool:
    if not query.subject:
        return _fits_the_cues(match, query)
    if match.coverage >= NEARLY_ALL:
        return True
    several = len(match.matched) > 1 and _shared_words(match, query) > 1
    if match.similarity is None or query.readable < HALF:  # keywords must decide
        # Pairs of characters straddle words, so less of a Chinese or Korean query ever matches.
        needed = (SOME if query.readable >= HALF else A_LITTLE) if several else MOST
        return match.coverage >= (needed if query.readable >= HALF else min(needed, HALF))
    if not (match.matched or query.multilingual or latin_share(match.found.terms) >= HALF):
        return False  # to the model, one text that it cannot read is much like another
    if match.similarity >= CLOSE or (several and match.coverage >= MOST):
        return True
    return match.similarity >= SUPPORTING and match.coverage >= (A_LITTLE if several else HALF)


def beside_the_best(scored: dict[int, Scored], query: Query) -> dict[int, Scored]:
    """Unmark hits that are far behind the best. A note is measured only against notes."""
    marked = [each.match for each in scored.values() if each.relevant] if query.subject else []
    best = max((match.own for match in marked), default=0)
    best_note = max((match.own for match in marked if match.found.thread is None), default=0)
    for match in marked:
        if match.own < BESIDE_THE_BEST * (best_note if match.found.thread is None else best):
            scored[match.found.memory] = scored[match.found.memory]._replace(relevant=False)
    return scored


def is_worth_injecting(match: Match) -> bool:
    """Nobody asked, so a relevant hit must do more than hold a prompt's only word ("continue").

    Small talk has its like in every conversation, so a turn must be close, and share several words.
    """
    if match.found.thread is None:
        return len(match.matched) > 1 or match.similarity is None or match.similarity >= SUPPORTING
    if match.similarity is None:
        return len(match.matched) >= TURN_WORDS and match.coverage >= MOST
    return len(match.matched) >= TURN_WORDS and match.similarity >= TURN_CLOSE and match.own >= HALF
