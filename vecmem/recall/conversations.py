"""Score conversations as wholes, by all the words of a long query."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from vecmem.recall.lookup import Lookup
from vecmem.recall.scoring import THREAD_K1, Match, Thread
from vecmem.store import search

MOST = 60  # conversations, chosen by their best turn
REACH = 60  # turns on each side of that one, since a long conversation changes its subject
LENGTH_WEIGHT, USUAL_CHUNKS = 0.75, 20  # bm25's b, and the length that it compares with


def whole_conversations(lookup: Lookup, best: Iterable[Match]) -> dict[Thread, float]:
    """bm25 of each candidate's conversation, in which a word counts once for each passage."""
    anchors: dict[Thread, int] = {}
    for found in (match.found for match in sorted(best, key=lambda match: -match.own)):
        if found.thread is not None and len(anchors) < MOST:
            anchors.setdefault((found.project, found.thread), found.memory)
    shares = lookup.keywords.for_turns
    if not (anchors and shares):
        return {}
    around = search.chunks_around(lookup.view.sql, anchors.values(), REACH)
    members = [np.fromstring(around[turn], np.int64, sep=",") for turn in anchors.values()]

    # Each chunk's conversation, counted from 1. The last entry stands for all later chunks.
    owner = np.zeros(max(int(keys.max()) for keys in members) + 2, np.uint8)
    for number, keys in enumerate(members, 1):
        owner[keys] = number
    holders = (owner.take(lookup.postings.of(term), mode="clip") for term in shares)
    counts = np.array([np.bincount(found, minlength=len(members) + 1)[1:] for found in holders])
    lengths = 1 - LENGTH_WEIGHT + LENGTH_WEIGHT * np.array(list(map(len, members))) / USUAL_CHUNKS
    saturated = counts * (THREAD_K1 + 1) / (counts + THREAD_K1 * lengths)
    scores = np.einsum("t,tc->c", np.array(list(shares.values())), saturated)
    return dict(zip(anchors, scores.tolist(), strict=True))
