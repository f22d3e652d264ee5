"""What a chat gateway, such as OpenClaw, puts around a message: its sender, time and history."""

from __future__ import annotations

import re

_MARK = "⟦openclaw:ctx⟧"  # newer releases write this in place of "(untrusted …)"
# A label begins a line, or follows the part before it where the whole was put on one line.
_LABEL = (
    r"(?m)(?:^|(?<=[`}\]] ))[^\n`{}\[\]()]{0,60}"
    r"(?:\(untrusted[^\n)]{0,40}\):(?=\s{0,9}(?:```|\{|\[\s{0,9}\{))"
    r"|\(untrusted, chronological[^\n)]{0,80}\):"
    rf"|(?:\([^\n)]{{0,80}}\))?: {_MARK})"
)
_FENCED = r"(?s)```.*?```"
_TRAILER = "\nUntrusted context (metadata"
_HISTORY = ("[Chat messages since your last reply", "[Merged earlier messages")
_CURRENT = r"(?i)\[Current message [^\]\n]{0,60}\]"
_EVENT = r"System(?: \(untrusted\))?: \[\d{4}-\d\d-\d\d [^\n]*"
_NOTE = (
    r"\[(?:message_id|media attached[ \d/]{0,9}): [^\n]*\]$"
    r"|\[Queued messages while agent was busy\]|---\nQueued #\d+"
)
_CHANNELS = (
    "Telegram|WhatsApp|Discord|Slack|Signal|iMessage|Matrix|Mattermost|Teams|Google Chat|Feishu"
    "|LINE|IRC|WebChat"
)
_DAY = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)"
# A bare time in brackets is left, since that is how a pasted log begins.
_HEADER = (
    rf"\[(?P<header>{_DAY} \d{{4}}-\d\d-\d\d[ T]\d\d:\d\d[^\]\n]{{0,30}}"
    rf"|(?i:{_CHANNELS}) (?=[^\]\n]{{0,200}}(?:id:|[#@+]\w|\d{{4}}-\d\d-\d\d))[^\]\n]{{1,300}})\]"
    r"(?!\()\s*(?:(?P<sender>[^\n:]{1,60}): )?"
)


def _after_metadata(text: str) -> str:
    """What follows the JSON at the start of a text. Anything else ends with its paragraph."""
    import json

    if fenced := re.match(_FENCED, text):
        return text[fenced.end() :]
    try:
        return text[json.JSONDecoder().raw_decode(text)[1] :]
    except (ValueError, RecursionError):
        return text.partition("\n\n")[2]


def _without_header(text: str) -> str:
    found = re.match(_HEADER, text)
    if not found:
        return text
    sender = found["sender"]  # in a group, the message begins with its sender's name
    if sender and sender.partition(" (")[0] not in found["header"]:
        return text[found.start("sender") :]
    return text[found.end() :]


def without_envelope(text: str) -> str:
    if "(untrusted" in text or _MARK in text:
        before, *labelled = re.split(_LABEL, text)
        text = before + "".join(_after_metadata(part.lstrip()) for part in labelled)
    text = text.partition(_TRAILER)[0].strip()
    if text.startswith(_HISTORY):
        text = re.split(_CURRENT, text)[-1]
    if "[" not in text:
        return text
    text = re.sub(rf"(?m)^(?:{_EVENT}|{_NOTE})\n?", "", text)
    return _without_header(text.strip())
