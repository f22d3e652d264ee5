"""Fuzz each target, and then see how its cost grows. It fails if anything was found."""

import argparse
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from tempfile import TemporaryDirectory

from tests.fuzz import findings
from tests.fuzz.targets import TARGETS


def _stage(module, name, seconds):
    """In a scratch folder, which is also its HOME. It gives the number of inputs tried."""
    log = findings.folder(name, "logs") / f"{module}.log"
    with TemporaryDirectory() as scratch, log.open("w") as output:
        done = subprocess.run(
            [sys.executable, "-m", f"tests.fuzz.{module}", name, str(seconds)],
            cwd=scratch,
            env={"PATH": os.environ["PATH"], "HOME": scratch, "PYTHONPATH": str(findings.ROOT)},
            stdout=output,
            stderr=output,
        )
    tried = re.search(r"number_of_executed_units: (\d+)", log.read_text(errors="replace"))
    if done.returncode or not tried:
        findings.record(name, f"{module}-stopped", b"", f"See {log}")
    return int(tried[1]) if tried else 0


def _fuzz(name, options):
    shutil.rmtree(findings.folder(name, "findings"))
    guided = _stage("guided", name, options.seconds)
    grown = _stage("growth", name, options.growth_seconds)
    found = sorted(path for path in findings.folder(name, "findings").iterdir() if not path.suffix)
    summary = f"{name}: {guided:,} inputs, {grown:,} grown, {len(found)} found"
    print(summary, *found, sep="\n  ", flush=True)
    return found


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz")
    parser.add_argument("names", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=600, help="of fuzzing, for each target")
    parser.add_argument("--growth-seconds", type=int, default=60)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    if unknown := set(options.names) - set(TARGETS):
        parser.error(f"no such target: {', '.join(unknown)}")
    with ThreadPoolExecutor(options.jobs) as pool:
        found = list(pool.map(lambda name: _fuzz(name, options), options.names or TARGETS))
    return int(any(found))


sys.exit(main())
