"""`vecmem hook HOST`: one event in, at most one line of JSON out, and never a failure.

It may run after every call of a tool, so all imports here wait for their need.
"""

from __future__ import annotations

import json
import sys
from contextlib import suppress

from vecmem.core.home import resolve_home
from vecmem_adapters.hooks.deadline import Attempt
from vecmem_adapters.hooks.events import respond


def run_hook(arguments: list[str]) -> None:
    """`arguments` are HOST, `--home FOLDER`, and for Codex's notify the payload or its file."""
    # What is left to fail here is a closed stdout or a home that cannot be named.
    with suppress(Exception, KeyboardInterrupt):
        home, words = _split(arguments)
        attempt = Attempt(resolve_home(home), words[0] if words and words[0].isalpha() else "?")
        if answer := attempt.run(lambda: _answer(attempt, words[1:])):
            print(answer, flush=True)


def _split(arguments: list[str]) -> tuple[str | None, list[str]]:
    home, words, given = None, [], iter(arguments)
    for word in given:
        if word == "--home":
            home = next(given, None)
        elif word.startswith("--home="):
            home = word.removeprefix("--home=")
        elif word != "--json":
            words.append(word)
    return home, words


def _input(words: list[str]) -> str | bytes:
    if not words or words[-1] == "-":
        return sys.stdin.buffer.read()
    if words[-1].lstrip().startswith("{"):
        return words[-1]
    try:
        with open(words[-1], "rb") as file:
            return file.read()
    except OSError:  # its message would quote the argument, which may be a prompt
        return ""


def _answer(attempt: Attempt, words: list[str]) -> str:
    try:
        payload = json.loads(_input(words))
    except ValueError:
        payload = None
    return respond(attempt, payload)
