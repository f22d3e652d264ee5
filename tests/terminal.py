"""Run the installed command on a pseudo-terminal."""

import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path


def on_terminal(*words, columns=80, **variables):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm-256color", "COLUMNS": str(columns)} | variables
    command = [Path(sys.executable).with_name("vecmem"), *words]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        output = b""
        with suppress(OSError):  # how Linux reports the end
            while data := os.read(ours, 65536):
                output += data
    os.close(ours)
    return output.decode().replace("\r\n", "\n")


def unstyled(output):
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", output)
