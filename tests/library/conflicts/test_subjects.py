"""A warning is about two claims on one subject, and quotes them."""

import numpy as np
import pytest

from tests.conftest import ids
from vecmem.conflicts.neighbours import Entry, Neighbours
from vecmem.judge.claims import Passage

DEPLOYS = (
    "# Deploys\n\n- Tag the release first.\n- The canary runs for 20 minutes.\n- Tell support."
)
ON_CALL = "# On call\n\n- Pages go to the phone.\n- The canary runs for 45 minutes.\n- Keep a log."


def test_a_warning_quotes_the_two_claims_and_not_their_notes(memory, cli):
    memory.store(DEPLOYS, "deploys")
    ran = cli("store", ON_CALL)
    assert "20 minutes → 45 minutes" in ran.out
    assert 'old: "The canary runs for 20 minutes."' in ran.out
    assert 'new: "The canary runs for 45 minutes."' in ran.out
    assert "Tag the release" not in ran.out
    (conflict,) = memory.conflicts()
    assert conflict.older_claim == "The canary runs for 20 minutes."
    assert conflict.newer_claim == "The canary runs for 45 minutes."


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Our logger is structlog.", "Our logger is loguru."),
        (
            "The platform team owns the billing service.",
            "Billing was handed over to the payments team.",
        ),
    ],
)
def test_a_new_value_warns_though_no_list_knows_it(memory, old, new):
    memory.store(old, "old")
    assert ids(memory.store(new).contradiction_warnings) == ["old"]


def test_two_hosts_do_not_conflict_and_each_is_recalled_by_its_name(memory):
    memory.store("Host build-01 has 64 GB of RAM.", "one")
    stored = memory.store("Host build-02 has 32 GB of RAM.", "two")
    assert stored.contradiction_warnings == []
    assert stored.repeat_warnings == []
    assert ids(memory.recall("build-01", 1)) == ["one"]


def test_a_scan_passes_over_pull_requests_and_finds_the_claim_among_them(memory):
    merged = [f"PR #{n} was merged after {n % 7 + 2} reviews." for n in range(410, 420)]
    memory.import_records({"text": text} for text in (DEPLOYS, *merged, ON_CALL))
    memory.scan_conflicts()
    assert [conflict.reason for conflict in memory.conflicts()] == [
        "the value changed: 20 minutes → 45 minutes"
    ]


def test_among_too_many_passages_to_compare_all_a_twin_is_still_found(memory):
    memory.store("A note.")
    model = memory._workspace.model([]).info
    random = np.random.default_rng(0)
    vectors = random.normal(size=(1_100, model.dimensions))
    vectors = np.vstack([vectors, vectors[:100] + 0.3 * random.normal(size=vectors[:100].shape)])
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    entries = [Entry(Passage(""), vector.tobytes(), n) for n, vector in enumerate(vectors)]
    nearest = [near[:1] for _, near, _ in Neighbours(entries, model)]
    assert sum(nearest[1_100 + n] == [n] for n in range(100)) >= 98
