"""200 random kills among 8 writers and a pruner. Nothing acknowledged may be lost."""

import os
import random
import subprocess
import sys
import time

from tests.benchmarks.harness import scratch_store, table

KILLS, WRITERS = 200, 8
# A write is acknowledged by a line in the log, after `store` has returned.
WRITER = """
import itertools, os, random, sys, vecmem
memory, log = vecmem.Vecmem(), os.open(sys.argv[1], os.O_WRONLY | os.O_APPEND)
for n in itertools.count():
    id = f"{sys.argv[2]}-{n}"
    memory.store(f"Writer note {id} about topic {n % 7}.", id)
    os.write(log, f"{id}\\n".encode())
    if random.random() < 0.3:
        memory.recall(f"topic {n % 7}")
"""
PRUNER = """
import vecmem
memory = vecmem.Vecmem()
while True:
    memory.prune()
"""
# Memories are born cold and cool again within a second, so vectors never stop moving.
RESTLESS = "base_days = 0\ngain_days = 0\nhot_days = 0.00001\nwrite_wait_seconds = 60\n"


def run(options):
    rng = random.Random(1)
    with scratch_store() as memory:
        memory.init()
        (memory.home / "config.toml").write_text(RESTLESS)
        log = memory.cwd / "acknowledged"
        log.touch()

        def start(slot, name):
            words = [sys.executable, "-c", WRITER if slot < WRITERS else PRUNER, log, name]
            return subprocess.Popen(
                words, cwd=memory.cwd, env=os.environ | {"VECMEM_HOME": str(memory.home)}
            )

        workers = [start(slot, f"first{slot}") for slot in range(WRITERS + 1)]
        failed = pruners = 0
        try:
            for kill in range(KILLS):
                time.sleep(rng.uniform(0.2, 1.0))
                slot = WRITERS if rng.random() < 0.25 else rng.randrange(WRITERS)
                pruners += slot == WRITERS
                failed += workers[slot].poll() is not None
                workers[slot].kill()
                workers[slot].wait()
                workers[slot] = start(slot, f"k{kill}")
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
        checked, acknowledged = memory.check(), set(log.read_text().split())
        lost = acknowledged - {each.id for each in memory.list() if each.id in each.text}
        archived = memory.status().vectors["archived"]
    table(
        "Random kills",
        (
            "kills",
            "of the pruner",
            "acknowledged",
            "archived",
            "lost",
            "workers that failed",
            "faults in check",
        ),
        [[KILLS, pruners, len(acknowledged), archived, len(lost), failed, len(checked.faults)]],
    )
    assert not lost
    assert checked.ok, checked.faults
