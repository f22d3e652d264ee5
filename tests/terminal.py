"""Run the installed command on a pseudo-terminal."""

import os
import pty
import re
import select
import subprocess
import sys
import termios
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


class Terminal:
    """A full-screen program, on a pseudo-terminal of 80×24."""

    def __init__(self, words, cwd=None, **variables):
        self._ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (24, 80))
        self._process = subprocess.Popen(
            [Path(sys.executable).parent / words[0], *words[1:]],
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            cwd=cwd,
            env=os.environ | {"TERM": "xterm-256color"} | variables,
        )
        os.close(theirs)
        self.output, self._sent_at = b"", 0

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._process.kill()
        self._process.wait()
        os.close(self._ours)

    def _read(self):
        assert select.select([self._ours], [], [], 120)[0], self.output[-2000:]
        self.output += os.read(self._ours, 65536)

    def send(self, keys):
        self._sent_at = len(self.output)
        os.write(self._ours, keys.encode())

    def wait_for(self, text):
        """Until it has been drawn since the last keys were sent."""
        while text.encode() not in self.output[self._sent_at :]:
            self._read()

    def finish(self):
        with suppress(OSError):  # how Linux reports the end
            while self._process.poll() is None:
                self._read()
        return self._process.wait()

    def colours(self):
        """The codes by which it has set any but the default colours."""
        styles = re.findall(rb"\x1b\[([0-9;]+)m", self.output)
        codes = {int(code) for style in styles for code in style.split(b";")}
        return {code for code in codes if code >= 30} - {39, 49}
