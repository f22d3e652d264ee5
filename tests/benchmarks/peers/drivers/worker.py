"""Runs in a system's own environment, in its scratch home: worker.py DRIVER MODE [QUERY].

With a query it searches once. Otherwise it answers each line of JSON, `[method, *arguments]`,
with the result, the seconds taken and its peak memory. A driver's `Store` has `add(record)`,
which gives the key that `search(query, limit)` later lists, `add_all(records)`, and `verify()`,
which fails if the system has quietly fallen back to something weaker.
"""

import os
import sys
import time


def peak_mb():
    # Not getrusage, whose figure starts from that of the parent.
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if "VmHWM" in line) * 1024 / 1e6


def serve(store, answers):
    import json

    for line in sys.stdin:
        method, *arguments = json.loads(line)
        started = time.perf_counter()
        result = getattr(store, method)(*arguments)
        seconds = time.perf_counter() - started
        print(json.dumps([result, seconds, peak_mb()]), file=answers, flush=True)


def main(driver, mode, query=None):
    del sys.argv[1:]  # one peer parses the command line when imported
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    store = __import__(f"for_{driver}").Store(mode)
    if query is None:
        serve(store, answers)
    else:
        print(store.search(query, 5), file=answers, flush=True)
        os._exit(0)  # the `vecmem` command does not wait to unload its model either


if __name__ == "__main__":
    main(*sys.argv[1:])
