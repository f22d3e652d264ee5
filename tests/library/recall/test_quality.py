"""Floors on ranking quality, a few points under what is measured, so that a broken weight fails.

The sets are model-labelled and small. They guard against damage, and are nothing to tune on.
"""

from statistics import mean

import pytest

from tests.benchmarks.datasets import agent_notes


def reciprocal_rank(hits, expected):
    """1 if the first hit is right, 1/2 if the second is, and so on; 0 if none is."""
    return next((1 / rank for rank, hit in enumerate(hits, 1) if hit.id in expected), 0)


# The conversations score low because a question often ranks just above its answer.
@pytest.mark.parametrize(
    ("name", "floor"), [("agent-notes", 0.89), ("studio-notes", 0.93), ("conversations", 0.57)]
)
def test_the_right_memory_ranks_high(clock, memory, name, floor):
    assert memory.import_records(agent_notes("memories", name)).ok
    ranks = [
        reciprocal_rank(memory.recall(query["query"], 5, reinforce=False), query["expect"])
        for query in agent_notes("queries", name)
        if query["expect"]
    ]
    assert mean(ranks) >= floor
