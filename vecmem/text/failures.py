"""The error messages in a failed command's output, and whether another text quotes one."""

from __future__ import annotations

import re
from typing import NamedTuple

from vecmem.text.triggers import SHORTEST_QUOTE

_READ = 20_000  # characters from each end of the output
_LONGEST_LINE = 300
_MOST_ERRORS = 4

_COLOUR = r"\x1b\[[0-9;?]*[A-Za-z]"
# What stands before a message: `TypeError:`, `fatal:`, `error TS2345:`, `npm ERR!`.
_LABEL = (
    r"(?:\b([A-Z]\w*(?:Error|Exception))(?: \[\w+\])?:"
    r"|\b(?i:error|fatal|panic)(?:\[\w+\]| [A-Z]+\d+)?:|\bERR!|\bERROR\b\]?|\berror (?=[A-Z]+\d))\s*"
)
_COMPLAINT = (
    r"(?i)\b(?:cannot|can't|could ?not|couldn't|unable to|failed to|not found|no such|denied|refused"
    r"|timed out|already (?:in use|exists)|not permitted|undefined|unknown|invalid|missing|locked)\b"
)
_CODE = r"\b(?:[A-Z]{2,}\d{3,}|(?:ERR|SQLITE)_[A-Z_]{4,}|E(?!RR|XCEP)[A-Z]{7,})\b"
_FRAME = r'File "(?:[^"\n]*/)?([^"/\n]+)", line \d+|([\w.-]+\.[a-z]{1,4}):\d+'
# Any bug at all can raise these, so the message alone does not make two of them the same error.
_STOCK = frozenset(
    """TypeError ValueError IndexError KeyError AttributeError RuntimeError AssertionError
    ZeroDivisionError RecursionError SyntaxError RangeError NullPointerException""".split()
)
_STOCK_NAMES = frozenset(
    "nonetype none str int float bool list dict tuple set bytes function type length map id".split()
)


class Error(NamedTuple):
    """`place` is the file that it arose in, given where the message could come from anywhere."""

    message: str
    words: list[str]  # of its whole line
    is_stock: bool
    place: str | None


def plain_words(text: str) -> list[str]:
    """Without case or punctuation, and without what differs between runs: folders and addresses."""
    steady = re.sub(r"(?<![\w.])(?:~|\.\.?)?/(?:[\w.@-]+/)+|\b0x[0-9a-f]+", " ", text.lower())
    return re.findall(r"\w+", steady)


def quotes(text: str, quoted: str) -> bool:
    """Whether a text holds these words, in a row."""
    return f" {' '.join(plain_words(quoted))} " in f" {' '.join(plain_words(text))} "


def codes(text: str) -> list[str]:
    """Such as TS2345, ERR_PNPM_OUTDATED_LOCKFILE and EADDRINUSE."""
    return re.findall(_CODE, text)


def is_complaint(text: str) -> bool:
    return bool(re.search(_COMPLAINT, text) or re.search(_LABEL, text))


def _names_something(message: str) -> bool:
    quoted = re.findall(r"""['"`]([\w.-]{3,})['"`]|\b(\w+_\w+|[A-Za-z][a-z]+[A-Z]\w+)""", message)
    return any((name or symbol).lower() not in _STOCK_NAMES for name, symbol in quoted)


def _gist(message: str) -> str:
    """Without the advice or the remark in brackets that follows, which people leave out."""
    gist = re.split(r"(?<=\S)\. | [(\[][^()\[\]]*[)\]]$", message)[0]
    return gist if len(gist.split()) > SHORTEST_QUOTE else message


def _place(output: str) -> str | None:
    """The innermost frame, which Python prints last and the others first."""
    frames = re.findall(_FRAME, output)
    of_python = [name for name, _ in frames if name]
    return of_python[-1] if of_python else next((name for _, name in frames), None)


def errors_in(output: str) -> list[Error]:
    """The last few different ones. Lines with a label count before those that only complain."""
    if len(output) > 2 * _READ:
        output = f"{output[:_READ]}\n{output[-_READ:]}"
    lines = [line.strip()[:_LONGEST_LINE] for line in re.sub(_COLOUR, "", output).splitlines()]
    labelled: dict[str, Error] = {}
    others: dict[str, Error] = {}
    for line in reversed(lines):
        if line.endswith(":"):  # it only announces what follows
            continue
        if label := re.search(_LABEL, line):
            message = _gist(line[label.end() :])
            stock = label[1] in _STOCK and not _names_something(message)
            if message not in labelled and len(labelled) < _MOST_ERRORS:
                place = _place("\n".join(lines)) if stock else None
                labelled[message] = Error(message, plain_words(line), stock, place)
        elif re.search(_COMPLAINT, line) or codes(line):
            message = re.sub(r"^(?:\S+: ?)+", "", line)  # who says so: `bash: line:`, `a.go:3:`
            message = _gist(message if len(message.split()) > SHORTEST_QUOTE else line)
            others.setdefault(message, Error(message, plain_words(line), False, None))
    return [*labelled.values(), *others.values()][:_MOST_ERRORS]
