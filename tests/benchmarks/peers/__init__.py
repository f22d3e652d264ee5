"""vecmem beside four other memory tools, in one run. docs/peers.md gives the method."""

import json
import os
import platform
import sys
import tempfile
import time

from tests.benchmarks import datasets
from tests.benchmarks.harness import CACHE
from tests.benchmarks.peers import chart, installing, measuring, report
from tests.benchmarks.peers.systems import PEERS, TEXT_ONLY, VECMEM
from tests.benchmarks.peers.workers import no_network

PROCESS_ROUNDS = 7


def _slice():
    turns = os.environ.get("VECMEM_PEERS_TURNS") or "0"
    if not turns.isdecimal() or 0 < int(turns) < 20:
        raise SystemExit(f"VECMEM_PEERS_TURNS must be a whole number from 20, got {turns!r}")
    return int(turns)


def _cut(conversation, turns):
    records = conversation.records[:turns]
    ids = {record["id"] for record in records}
    questions = [question for question in conversation.questions if question[1] <= ids]
    return conversation._replace(records=records, questions=questions)


def _figures(conversations, rounds):
    figures, stores, started = {}, {}, time.monotonic()
    records, questions = conversations[0].records, [q for q, _ in conversations[0].questions]
    with tempfile.TemporaryDirectory() as scratch:
        for system in (VECMEM, TEXT_ONLY, *PEERS):
            print(f"{time.monotonic() - started:4.0f} s  {system.name}", file=sys.stderr)
            figures[system.name], stores[system] = measuring.measure(system, conversations, scratch)
        print(f"{time.monotonic() - started:4.0f} s  all of them, in turns", file=sys.stderr)
        del stores[TEXT_ONLY]
        rates = measuring.bulk_rates(stores, records, scratch)
        warm = measuring.warm_searches(stores, figures, questions)
        for name, cost in measuring.whole_processes(stores, figures, questions[0], rounds).items():
            figures[name] |= {
                "bulk_rate": rates[name],
                "warm_ms": warm[name],
                "process_ms": cost.ms,
                "process_mb": cost.mb,
            }
    return {"bare_rate": rates[measuring.BARE.name], "systems": figures}


def run(options):
    if not options.has("locomo"):
        return
    if sys.platform != "linux":
        raise SystemExit("the comparison with peers runs on Linux only")
    turns, conversations = _slice(), datasets.locomo(options.data)[-2:]
    if turns:
        conversations = [_cut(conversation, turns) for conversation in conversations]
    python = installing.base_python()
    for system in (VECMEM, *PEERS):
        installing.install(system, python)
    caveats = installing.copy_model(PEERS[0])
    if not no_network():
        caveats.append(
            "No network namespace was to be had: only settings kept the systems offline."
        )
    if (load := os.getloadavg()[0]) > 1.5:
        caveats.append(f"The machine was busy (load {load:.1f}), so the times are unreliable.")
    results = {
        "machine": f"{len(os.sched_getaffinity(0))} cores, {platform.machine()} Linux",
        "conversations": [conversation.name for conversation in conversations],
        "turns": sum(len(conversation.records) for conversation in conversations),
        "questions": sum(len(conversation.questions) for conversation in conversations),
        "caveats": caveats,
        **_figures(conversations, 1 if turns else PROCESS_ROUNDS),
    }
    results["targets"] = report.targets(results)
    CACHE.mkdir(exist_ok=True)
    saved = CACHE / ("peers-slice.json" if turns else "peers.json")
    saved.write_text(json.dumps(results, indent=1))
    picture = saved.with_suffix(".svg") if turns else installing.PROJECT / "docs" / "peers.svg"
    picture.write_text(chart.draw(results), encoding="utf-8")
    report.show(results)
    print(f"\nWrote {os.path.relpath(saved)} and {os.path.relpath(picture)}")
