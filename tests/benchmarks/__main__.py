import argparse
import os
from importlib import import_module
from pathlib import Path

USUAL = (
    "real_work",
    "quality",
    "startup",
    "forgetting",
    "contradictions",
    "injection",
    "actions",
    "capture",
    "guard",
    "privacy",
    "masking",
)
SLOW = (
    "kills",
    "held_reader",
    "scale",
    "growth",
    "remote",
    "listing",
    "syncing",
    "browsing",
    "curating",
    "duplicates",
    "models",
    "transcript",
    "chat_export",
    "longmemeval",
    "peers",
)


class Options(argparse.Namespace):
    def has(self, dataset):
        if self.data and (self.data / dataset).is_dir():
            return True
        print(f"\nSkipped: {dataset} is not in the data folder (make bench DATA=folder).")
        return False


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(USUAL + SLOW))
    parser.add_argument("--data", type=Path, help="the folder that holds the public sets")
    parser.add_argument(
        "--via-command", action="store_true", help="start a process for each recall"
    )
    options = parser.parse_args(namespace=Options())
    if unknown := set(options.names) - {*USUAL, *SLOW}:
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    for variable in ("VECMEM_HOME", "VECMEM_NOW"):
        os.environ.pop(variable, None)
    for name in options.names or USUAL:
        import_module(f"tests.benchmarks.{name}").run(options)


main()
