"""The tags #keep_forever and #forget_this in a text given to `store`."""

from __future__ import annotations

import re

KEEP, FORGET = "keep_forever", "forget_this"
# Code comes first, so that a tag inside it is passed over along with it.
_CODE_OR_TAG = re.compile(
    r"^[ \t]*(?P<fence>`{3,}+|~{3,}+)[^`\n]*+\n.*?(?:^[ \t]*(?P=fence)|\Z)"
    r"|(?<!`)(?P<ticks>`{1,8})(?!`)(?:(?!\n\n).){1,2000}?(?<!`)(?P=ticks)(?!`)"
    rf"|[ \t]?(?<![A-Za-z0-9_/#&])#(?P<tag>{KEEP}|{FORGET})(?![\w-])",
    re.DOTALL | re.MULTILINE,
)


def take_directives(text: str) -> tuple[str, set[str]]:
    """The text without these tags, and the ones it had."""
    found: set[str] = set()

    def take(match: re.Match[str]) -> str:
        if not match["tag"]:
            return match.group()
        found.add(match["tag"])
        return ""

    if f"#{KEEP}" not in text and f"#{FORGET}" not in text:
        return text, found
    rest = _CODE_OR_TAG.sub(take, text)
    return (rest.strip() if found else text), found
