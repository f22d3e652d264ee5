"""vecmem beside four other memory tools. docs/peers.md gives the method."""

import json
import os
import platform
import sys
import tempfile

from tests.benchmarks.harness import CACHE
from tests.benchmarks.peers import chart, costs, installing, ranking, report, sets
from tests.benchmarks.peers.systems import PEERS, SYSTEMS, VECMEM
from tests.benchmarks.peers.workers import no_network

SAVED = CACHE / "peers.json"


def _ranking(data):
    found = {}
    for benchmark in sets.every(data):
        for system in SYSTEMS:
            print(f"{benchmark.name}: {system.name}", file=sys.stderr)
            found.setdefault(benchmark.name, {})[system.name] = ranking.scores(system, benchmark)
    return found


def _costs(data):
    if (load := os.getloadavg()[0]) > 1.5:
        print(f"Note: the machine is busy (load {load:.1f}), so the times are unreliable.")
    with tempfile.TemporaryDirectory() as scratch:
        found = costs.measure(sets.conversations(data)[0], scratch)
    return found | {"machine": f"{len(os.sched_getaffinity(0))} cores, {platform.machine()} Linux"}


PARTS = {"costs": _costs, "ranking": _ranking}


def run(options):
    if not all(map(options.has, ("locomo", "real-notes", "swe-contextbench"))):
        return
    if sys.platform != "linux":
        raise SystemExit("the comparison with peers runs on Linux only")
    if (only := os.environ.get("VECMEM_PEERS_PART")) and only not in PARTS:
        raise SystemExit(f"VECMEM_PEERS_PART must be {' or '.join(PARTS)}, got {only!r}")
    python = installing.base_python()
    for system in (VECMEM, *PEERS):
        installing.install(system, python)
    for caveat in installing.copy_model(PEERS[0]):
        print(f"Note: {caveat}")
    if not no_network():
        print(
            "Note: no network namespace was to be had, so only settings keep the systems offline."
        )
    measured = {part: PARTS[part](options.data) for part in ([only] if only else PARTS)}
    results = (json.loads(SAVED.read_text()) if SAVED.exists() else {}) | measured
    CACHE.mkdir(exist_ok=True)
    SAVED.write_text(json.dumps(results, indent=1))
    report.show(results)
    if results.keys() == PARTS.keys():
        (installing.PROJECT / "docs/peers.svg").write_text(chart.draw(results), encoding="utf-8")
