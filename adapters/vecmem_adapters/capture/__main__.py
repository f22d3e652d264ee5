"""A worker's start: HOME HOST EVENT as arguments, and the hook's message on stdin."""

import json
import os
import sys
from pathlib import Path

from vecmem_adapters.capture.handover import CHANGED_IMPORTS, SYNC, TURN_END, UPGRADE, syncs
from vecmem_adapters.machine.processes import end_after, give_way

_LONGEST_LIFE_SECONDS = 600
_DESCRIPTORS = 4096


def _release_the_hook() -> None:
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # closes the pipe that it is listening to
    give_way()


def main() -> None:
    # Before the slow imports: a hook with a long payload waits until the pipe has been emptied.
    message = json.loads(sys.stdin.buffer.read())
    os.closerange(3, _DESCRIPTORS)  # whatever else the host let its hook inherit
    end_after(_LONGEST_LIFE_SECONDS)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    home, host, event = sys.argv[1:]
    if event != CHANGED_IMPORTS:
        give_way()
    from vecmem_adapters.capture import syncing, worker

    if event == CHANGED_IMPORTS:
        worker.read_changes(Path(home), host, message["payload"]["cwd"], _release_the_hook)
    elif event == UPGRADE:
        worker.upgrade(Path(home), host)
    elif event == SYNC:
        syncing.sync(Path(home), host, **message["payload"])
    else:
        worker.work(Path(home), host, event, message["payload"], message["sent"])
        if event == TURN_END and syncs(Path(home)):
            syncing.sync(Path(home), host, only_to_send=True)


main()
