"""Globs as editors' rule files spell them: `*`, `**`, `?`, `[abc]` and `{a,b}`."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase

_MOST_ALTERNATIVES = 64


def is_glob(text: str) -> bool:
    return not set(text).isdisjoint("*?")


def alternatives(glob: str) -> list[str]:
    """`*.{ts,tsx}` gives `*.ts` and `*.tsx`."""
    done: list[str] = []
    waiting = [glob]
    while waiting and len(done) < _MOST_ALTERNATIVES:
        text = waiting.pop()
        if braces := re.search(r"\{([^{}]*,[^{}]*)\}", text):
            before, after = text[: braces.start()], text[braces.end() :]
            waiting += [before + choice.strip() + after for choice in braces[1].split(",")]
        else:
            done.append(text)
    return list(dict.fromkeys(done))


def matches(glob: str, path: str) -> bool:
    """Whether a glob without braces covers the whole path. Only `**` crosses a slash."""
    names = path.split("/")
    reached = {0}  # how many of the names the glob so far can have covered
    for part in glob.split("/"):
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            # The brackets of `app/[id]/page.tsx` may be meant as they stand.
            fitting = (at for at in reached if at < len(names))
            reached = {
                at + 1 for at in fitting if names[at] == part or fnmatchcase(names[at], part)
            }
        if not reached:
            return False
    return len(names) in reached
