"""The `vecmem` executable."""

from __future__ import annotations

import gc
import os
import sys


def run(arguments: list[str]) -> int:
    """Run one command line and give its exit code."""
    if arguments[:1] == ["hook"] and arguments[1:] not in (["--help"], ["-h"]):
        # Before anything else is imported: a hook must be quick, and must never fail its host.
        from vecmem_adapters.hooks.process import run_hook

        run_hook(arguments[1:])
        return 0
    from vecmem_cli.dispatch import dispatch

    return dispatch(arguments)


def main() -> None:
    gc.set_threshold(50_000)  # at the usual 700, imports spend a tenth of their time collecting
    # numpy would otherwise start a thread for each core, for sums too small to need one.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(
                encoding=None if stream.isatty() else "utf-8", errors="backslashreplace"
            )
    try:
        code = run(sys.argv[1:])
        sys.stdout.flush()
        sys.stderr.flush()
    except BrokenPipeError:  # `vecmem list | head`
        code = 0
    except KeyboardInterrupt:
        code = 130
    except OSError as error:
        print(f"error: cannot write the output: {error.strerror}", file=sys.stderr, flush=True)
        code = 1
    # The store is closed and the output flushed; unloading the model would only cost time.
    os._exit(code)
