"""A worker's start: HOME HOST EVENT as arguments, and the hook's message on stdin."""

import json
import os
import signal
import sys
from pathlib import Path

_LONGEST_LIFE_SECONDS = 600
_DESCRIPTORS = 4096


def main() -> None:
    # Before the slow imports: a hook with a long payload waits until the pipe has been emptied.
    message = json.loads(sys.stdin.buffer.read())
    os.closerange(3, _DESCRIPTORS)  # whatever else the host let its hook inherit
    if sys.platform != "win32":
        signal.alarm(_LONGEST_LIFE_SECONDS)
        os.nice(10)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from vecmem_adapters.capture.worker import work

    home, host, event = sys.argv[1:]
    work(Path(home), host, event, message["payload"], message["sent"])


main()
