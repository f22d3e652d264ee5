"""Where a run keeps its inputs, and what it finds."""

import re
import signal
import traceback
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[2]
KEPT = ROOT / ".fuzz"


class TooSlow(BaseException):
    """No `except Exception` in a parser may swallow it."""


@contextmanager
def cpu_limit(seconds):
    """Of CPU time, so that a busy machine finds nothing false."""

    def stop(*_):
        raise TooSlow(f"over {seconds} s of CPU")

    signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def folder(target, name):
    path = KEPT / target / name
    path.mkdir(parents=True, exist_ok=True)
    return path


def record(target, name, data, description):
    """The shortest input is kept under each name."""
    path = folder(target, "findings") / re.sub(r"[^\w-]+", "-", name)
    if not path.exists() or len(data) < path.stat().st_size:
        path.write_bytes(data)
        path.with_suffix(".txt").write_text(description, errors="backslashreplace")


def record_error(target, data, error):
    """Named after the last line of vecmem that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if "/vecmem" in frame.filename.removeprefix(str(ROOT))]
    last = (own or frames)[-1]
    name = f"{type(error).__name__}-{Path(last.filename).stem}-{last.lineno}"
    record(target, name, data, "".join(traceback.format_exception(error, limit=-12)))
