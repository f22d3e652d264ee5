"""One system's figures. Everything runs alone, one step after another."""

import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tests.benchmarks import datasets, quality
from tests.benchmarks.harness import process_costs
from tests.benchmarks.peers.installing import installed_mb, program
from tests.benchmarks.peers.systems import VECMEM, Mode
from tests.benchmarks.peers.workers import copy_home, driven, make_home, sealed, worker

BULK_ROUNDS, BULK_SECONDS = 7, 15
QUESTIONS_A_TURN = 12
BARE = VECMEM._replace(name="the bare model", links=(("model", "minilm"),), driver="bare_model")


class Built(NamedTuple):
    home: Path
    ids: dict  # the system's key for each record, to the record's id
    seconds: float
    peak_mb: float


def as_given(system, records):
    return records if system.speakers else datasets.as_text(records)


def build(system, records, scratch):
    """Add records one at a time. The first loads the model, and is not timed."""
    home, ids, times = make_home(system, scratch), {}, []
    with worker(system, system.modes[0], home) as call:
        for record in as_given(system, records):
            ids[call("add", record)] = record["id"]
            times.append(call.seconds)
    assert len(ids) == len(records), f"{system.name} kept {len(ids)} of {len(records)} records"
    return Built(home, ids, sum(times[1:]), call.peak_mb)


def _bulk_seconds(system, mode, records, scratch):
    first, *rest = as_given(system, records)
    with worker(system, mode, make_home(system, scratch)) as call:
        call("add", first)
        call("add_all", rest)
        return call.seconds


def bulk_rates(systems, records, scratch):
    """Records a second in one call, for each system and, at its best batch size, the bare model.

    They take turns, so drift hits all alike. A slow one stops after fewer rounds.
    """
    times = {(system, system.modes[0]): [] for system in systems}
    times |= {(BARE, Mode("bare", size)): [] for size in ("4", "8", "32")}
    for _ in range(BULK_ROUNDS):
        for (system, mode), taken in times.items():
            if sum(taken) < BULK_SECONDS:
                taken.append(_bulk_seconds(system, mode, records, scratch))
    rates = {}
    for (system, _), taken in times.items():
        rates[system.name] = max(rates.get(system.name, 0), (len(records) - 1) / median(taken))
    return rates


@contextmanager
def searching(system, mode, built, times):
    with worker(system, mode, copy_home(built.home)) as call:
        call("search", "a first search, to load the model", 10)

        def search(query, limit):
            keys = call("search", query, limit)
            if limit == 10:  # a deeper search repeats a question, and may meet a cache
                times.append(call.seconds)
            # A hit that is no record, such as a fact that the system derived, takes no place.
            return [built.ids[key] for key in keys if key in built.ids][:limit]

        yield search


def _mode_figures(system, mode, conversations, stores, notes):
    times, scores = [], []
    for conversation, built in zip(conversations, stores, strict=True):
        with searching(system, mode, built, times) as search:
            scores.append(list(quality.locomo_rows(conversation, search)))
    with searching(system, mode, notes, []) as search:
        on_notes = quality.notes_scores(search)
    return {
        "locomo": dict(zip(quality.LOCOMO_COLUMNS, quality.means(scores), strict=True)),
        "notes": dict(zip(quality.NOTES_COLUMNS, on_notes, strict=True)),
        "warm_ms": 1000 * median(times),
    }


def measure(system, conversations, scratch):
    """Its figures, and its store of the first conversation."""
    stores = [build(system, conversation.records, scratch) for conversation in conversations]
    notes = build(system, datasets.agent_notes("memories"), scratch)
    figures = {
        "modes": {
            mode.name: _mode_figures(system, mode, conversations, stores, notes)
            for mode in system.modes
        },
        "add_rate": sum(len(s.ids) - 1 for s in stores) / sum(s.seconds for s in stores),
        "add_mb": max(built.peak_mb for built in stores),
        "install_mb": installed_mb(system),
    }
    return figures, stores[0]


def _quickest(system, figures):
    modes = figures[system.name]["modes"]
    return min(system.modes, key=lambda mode: modes[mode.name]["warm_ms"])


def warm_searches(stores, figures, questions):
    """Each system's median in its quickest mode. They take turns, so drift hits all alike."""
    times = {system.name: [] for system in stores}
    with ExitStack() as stack:
        searches = [
            stack.enter_context(
                searching(system, _quickest(system, figures), built, times[system.name])
            )
            for system, built in stores.items()
        ]
        for start in range(0, len(questions), QUESTIONS_A_TURN):
            for search in searches:
                for question in questions[start : start + QUESTIONS_A_TURN]:
                    search(question, 10)
    return {name: 1000 * median(taken) for name, taken in times.items()}


def whole_processes(stores, figures, question, rounds):
    """vecmem's real command, and for a peer the least script that searches in its quickest mode."""
    commands = {}
    for system, built in stores.items():
        mode, home = _quickest(system, figures), built.home
        words = driven(system, mode, home, question)
        if system is VECMEM:
            words = sealed(
                system, mode, home, program(system, "vecmem"), "recall", "--json", question
            )
        first = subprocess.run(words, capture_output=True, text=True)
        assert first.returncode == 0 and first.stdout.strip() != "[]", (system.name, first.stderr)
        commands[system.name] = ["sh", "-c", 'exec "$@" 2>/dev/null', "sh", *words]
    return process_costs(commands, rounds)
