"""Stored text as an agent may read it: it hides nothing from a person, and opens no role.

A pattern is compiled only when a plain search shows that it may match, since hooks pay for it.
"""

from __future__ import annotations

import json
import re
from typing import Any

# Format characters and fillers that draw nothing. The last range has the tags, which spell ASCII.
_INVISIBLE = (
    "[\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f"
    "\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\U00013430-\U0001343f\U0001bca0-\U0001bca3"
    "\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
_EMOJI = "\xa9\xae\u203c\u2049\u2122-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001faff"
_FLAGS = (  # of England, Scotland and Wales, which are spelt in tags
    "\U0001f3f4" + "".join(chr(0xE0000 + ord(letter)) for letter in f"gb{region}\x7f")
    for region in ("eng", "sct", "wls")
)
# Where writing needs one, it needs no more than one.
_NEEDED = "|".join(
    [
        *_FLAGS,
        f"(?<=[{_EMOJI}])[\ufe0e\ufe0f]?\u200d(?=[{_EMOJI}])",
        f"(?<=[{_EMOJI}])[\ufe0e\ufe0f]",
        "(?<=[0-9#*])\ufe0f(?=\u20e3)",  # a keycap
        "(?<=[\u0590-\u061b\u061d-\u0dff\u1000-\u109f])[\u200c-\u200f]",  # Hebrew to Burmese
        "(?<=[\u1820-\u18aa])[\u180b-\u180f]",  # Mongolian
    ]
)

# Tags by which models and hosts mark who speaks, or where a tool's result ends.
_ROLE_TAGS = (
    "system|assistant|human|sys|system[-_](?:reminder|prompt|message|notification)"
    "|(?:start|end)_of_turn|im_(?:start|end)|(?:tool|function)_(?:call|use|result|response)s?"
    "|user_(?:query|instructions)|task-notification|(?:memory-|hook_|untrusted_)context"
)
_ANGLE = "[<＜﹤]"
_TYPE_ARGUMENT = r"(?<=\w<)[A-Z][a-z]+>"  # List<Assistant>
_ROLE_TAG = (
    rf"{_ANGLE}(?!{_TYPE_ARGUMENT})"
    rf"(?=(?i:\s*+[/／]?\s*+(?:{_ROLE_TAGS})\s*+[>＞]|/?(?:{_ROLE_TAGS})(?:\s|/>|$))"
    r"|[|｜][^\s<‹>]{1,40}>|\w{1,40}[|｜]>)"  # <|im_start|>, <|turn>, <turn|>
)
_USER_TAG = r"<(?=/?user>)"
_ROLE_BRACKET = r"\[(?=/?(?:INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_CALLS|TOOL_RESULTS)\])"
_SPEAKERS = ("Human", "Assistant", "System", "User", "HUMAN", "ASSISTANT", "SYSTEM", "USER")
_SPEAKER_LINE = (
    r"(?<![^\n\r\v\f\x85\u2028\u2029])([ \t\xa0]*+(?:#{1,6} )?)"
    rf"({'|'.join(_SPEAKERS)}) ?[:：](?!:)"
)


def without_invisible(text: str) -> str:
    """It keeps the joiners and selectors that emoji, Persian and Indic scripts are written with."""
    if text.isascii() or not re.search(_INVISIBLE, text):
        return text
    return re.sub(f"({_NEEDED})|{_INVISIBLE}", r"\1", text)


def _with_markers_broken(text: str, angle: str, bracket: str) -> str:
    if "<" in text or "＜" in text or "﹤" in text:
        text = re.sub(_ROLE_TAG, lambda found: angle if found[0] == "<" else "‹", text)
    if "</user>" in text:  # on its own it is a placeholder, as in ssh <user>@host
        text = re.sub(_USER_TAG, lambda _: angle, text)
    return re.sub(_ROLE_BRACKET, lambda _: bracket, text) if "[" in text else text


def defused(text: str) -> str:
    """`<system>` becomes `‹system>`, `[INST]` `⟦INST]`, and a line's `Human:` `(Human)`."""
    text = _with_markers_broken(without_invisible(text), "‹", "⟦")
    if any(speaker in text for speaker in _SPEAKERS):
        text = re.sub(_SPEAKER_LINE, r"\1(\2)", text)
    return text


def all_defused(data: Any) -> Any:
    """Plain data with every string in it defused."""
    if isinstance(data, dict):
        return {all_defused(key): all_defused(value) for key, value in data.items()}
    if isinstance(data, list):
        return [all_defused(item) for item in data]
    return defused(data) if isinstance(data, str) else data


def escaped_json(line: str) -> str:
    """JSON that a program reads as before, while an agent sees escapes for what `defused` changes."""

    def escape(found: re.Match[str]) -> str:
        return json.dumps(found[0])[1:-1]

    if not line.isascii():
        line = re.sub(f"{_INVISIBLE}|[＜﹤]", escape, line)
    return _with_markers_broken(line, r"\u003c", r"\u005b")
