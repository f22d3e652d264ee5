"""What each system costs. Only one works at a time, and they take turns, so drift hits all alike."""

import subprocess
import time
from collections import defaultdict
from contextlib import ExitStack
from statistics import mean, median

from tests.benchmarks.harness import process_costs
from tests.benchmarks.peers.installing import installed_mb, program
from tests.benchmarks.peers.systems import SYSTEMS, VECMEM, Mode, as_given
from tests.benchmarks.peers.workers import copy_home, driven, make_home, sealed, worker

BULK_ROUNDS, BULK_SECONDS = 7, 15
PROCESS_ROUNDS = 7
CALLS_A_TURN = 12
PAUSE = 0.05  # seconds before a turn, in which the threads of the last one stop spinning
BARE = VECMEM._replace(name="the bare model", links=(("model", "minilm"),), driver="bare_model")
COUNTING = Mode("counting uses", "uses")


def _in_turns(calls, requests):
    """The seconds of each caller's requests, but for its first, which loads the model."""
    times = defaultdict(list)
    for start in range(0, max(map(len, requests.values())), CALLS_A_TURN):
        for name, call in calls.items():
            time.sleep(PAUSE)
            for request in requests[name][start : start + CALLS_A_TURN]:
                call(*request)
                times[name].append(call.seconds)
    return {name: taken[1:] for name, taken in times.items()}


def _single_adds(homes, records):
    with ExitStack() as stack:
        calls = {s: stack.enter_context(worker(s, s.modes[0], home)) for s, home in homes.items()}
        requests = {s: [("add", record) for record in as_given(s, records)] for s in homes}
        return {
            system: {"add_rate": 1 / mean(taken), "add_mb": calls[system].peak_mb}
            for system, taken in _in_turns(calls, requests).items()
        }


def _warm_searches(homes, questions):
    """The median ms of each system in each mode."""
    ways = [(s, mode) for s in homes for mode in s.modes] + [(VECMEM, COUNTING)]
    with ExitStack() as stack:
        calls = {way: stack.enter_context(worker(*way, copy_home(homes[way[0]]))) for way in ways}
        times = _in_turns(calls, {way: [("search", q, 10) for q in questions] for way in ways})
    return {way: 1000 * median(taken) for way, taken in times.items()}


def _bulk_seconds(system, mode, records, scratch):
    first, *rest = as_given(system, records)
    with worker(system, mode, make_home(system, scratch)) as call:
        call("add", first)
        call("add_all", rest)
        return call.seconds


def _bulk_rates(records, scratch):
    """Records a second in one call. The bare model has its best batch size."""
    times = {(system, system.modes[0]): [] for system in SYSTEMS}
    times |= {(BARE, Mode("bare", size)): [] for size in ("4", "8", "32")}
    for _ in range(BULK_ROUNDS):
        for (system, mode), taken in times.items():
            if sum(taken) < BULK_SECONDS:
                taken.append(_bulk_seconds(system, mode, records, scratch))
    rates = {}
    for (system, _), taken in times.items():
        rates[system] = max(rates.get(system, 0), (len(records) - 1) / median(taken))
    return rates


def _whole_processes(homes, modes, question):
    """vecmem's real command, and for a peer the least script that searches."""
    commands = {}
    for system, home in homes.items():
        words = driven(system, modes[system], home, question)
        if system.venv == VECMEM.venv:
            command = program(system, "vecmem"), "recall", "--json", question
            words = sealed(system, modes[system], home, *command)
        first = subprocess.run(words, capture_output=True, text=True)
        assert first.returncode == 0 and first.stdout.strip() != "[]", (system.name, first.stderr)
        commands[system] = ["sh", "-c", 'exec "$@" 2>/dev/null', "sh", *words]
    return process_costs(commands, PROCESS_ROUNDS)


def measure(conversation, scratch):
    records, questions = conversation.records, [q for q, _ in conversation.questions]
    homes = {system: make_home(system, scratch) for system in SYSTEMS}
    figures, warm = _single_adds(homes, records), _warm_searches(homes, questions)
    quickest = {s: min(s.modes, key=lambda mode, s=s: warm[s, mode]) for s in SYSTEMS}
    rates = _bulk_rates(records, scratch)
    for system, cost in _whole_processes(homes, quickest, questions[0]).items():
        figures[system] |= {
            "bulk_rate": rates[system],
            "warm_ms": warm[system, quickest[system]],
            "process_ms": cost.ms,
            "process_mb": cost.mb,
            "install_mb": installed_mb(system),
            "modes": {mode.name: ms for (s, mode), ms in warm.items() if s is system},
        }
    return {"bare_rate": rates[BARE], "systems": {s.name: found for s, found in figures.items()}}
