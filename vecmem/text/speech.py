"""What a person or an agent really said, without what their host wrapped around it.

This runs before every prompt. So a pattern is compiled only when a plain search shows that it may
match, and each takes linear time.
"""

from __future__ import annotations

import re

from vecmem.text.envelopes import without_envelope
from vecmem.text.fence import strip_blocks

_PRIVATE = r"(?i)<(/?)private(?:\s[^<>]{0,200})?>"
_HOST_TAGS = (
    "system[-_]reminder|task-notification|ide_opened_file|ide_selection|ide_diagnostics"
    "|environment_context|user_instructions|turn_aborted|in-app-browser-context|memory-context"
    "|oai-mem-citation|user-prompt-submit-hook|relevant-memories|claude-mem-context"
    "|local-command-(?:caveat|stdout|stderr)|hook_context|session_context|current_datetime"
    "|qwen:[a-z-]{1,40}-context|system_notification|cursor_commands|manually_attached_skills"
    "|image_files|environment_details|mode_notice"
)
_HOST_TAG = rf"<(/?)({_HOST_TAGS})(?:\s[^<>]{{0,500}})?>"
_NOTIFICATION_TAIL = r"(?:\n?[^\n<][^\n]*)*+"  # lines that say where a task's output is
_HOST_ELEMENT = (
    rf"<(?:{_HOST_TAGS}|command-(?:name|message|args)|bash-(?:input|stdout|stderr)"
    "|send_user_message_question_reply|user_shell_command|subagent_notification|hook_prompt"
    "|teammate-message|state_snapshot|permissions instructions|skill>)"
)
# Long enough that a person is unlikely to begin a sentence in the same way.
_HOST_OPENINGS = (
    "[Request interrupted",
    "Caveat: The messages below were generated",
    "This session is being continued from a previous conversation",
    "Stop hook feedback:",
    "Base directory for this skill: ",
    "# AGENTS.md instructions",
    "Another language model started to solve this problem",
    "[CONTEXT COMPACTION",
    "[CONTEXT SUMMARY",
    "[System: ",
    "[SYSTEM: ",
    "[System note: ",
    "[SYSTEM note: ",
    "[SYSTEM NOTIFICATION",
    "[IMPORTANT: Background process ",
    "[IMPORTANT: You are running as a scheduled cron job",
    "[IMPORTANT: The following skill(s) were listed for this job",
    "[IMPORTANT: MCP servers have been reloaded",
    "[Background process ",
    "[ASYNC DELEGATION ",
    "[Cron delivery: ",
    "[cron:",
    "[OpenClaw ",
    "[Inter-session message]",
    "[Subagent Context]",
    "A new session was started via ",
    "Read HEARTBEAT.md if it exists",
)
_CODEX_CONTEXT = ("# Context from my IDE", "# Files mentioned by", "## My request")
_CODEX_REQUEST = r"(?m)^## My request(?: for Codex)?:"
_HERMES_SKILL = ("[IMPORTANT: The user has invoked the ", "[SYSTEM: The user has invoked the ")
_HERMES_REQUEST = (
    r"(?s)\n(?:The user has provided the following instruction[a-z ]{0,40}|User instruction): "
    r"(.*?)(?:\n\n\[(?:Runtime note:|Loaded as part of )|\Z)"
)
# Hermes puts these before what was typed.
_HERMES_NOTE = ("[System note: ", "[Note: model was just switched")
# What follows these is a setting of Claude Code's, and no request.
_SETTING_COMMANDS = (
    "add-dir color config effort export fast login mcp model permissions plugin rename resume theme"
).split()


def _private_tags(text: str) -> list[re.Match[str]]:
    """`<private key file>` is a placeholder, unless the next tag closes it."""
    tags = list(re.finditer(_PRIVATE, text)) if "<" in text else []
    return [
        tag
        for tag, following in zip(tags, [*tags[1:], None], strict=False)
        if tag[1] or len(tag[0][:-1].split()) == 1 or "=" in tag[0] or (following and following[1])
    ]


def _without_private(text: str) -> tuple[str, bool]:
    """Spans may nest. One that is never closed runs to the end, unless it is quoted as code."""
    kept, depth, at = [], 0, 0
    for tag in _private_tags(text):
        if not depth:
            quoted = text[tag.start() - 1 : tag.start()] == text[tag.end() : tag.end() + 1] == "`"
            if tag[1] or quoted:
                continue
            kept.append(text[at : tag.start()])
        depth += -1 if tag[1] else 1
        at = tag.end()
    return "".join(kept) + ("" if depth else text[at:]), bool(depth)


def hides_the_rest(text: str) -> bool:
    """Whether a private span is never closed."""
    return _without_private(text)[1]


def without_host_spans(text: str) -> str:
    """A tag that is never closed is only being talked about, and stays."""
    if "</" not in text:
        return text
    kept, at, opening = [], 0, dict[str, int]()
    for tag in re.finditer(_HOST_TAG, text):
        closes, name = tag.groups()
        if tag.start() < at:
            continue
        if not closes:
            opening.setdefault(name, tag.start())
        elif name in opening:
            kept.append(text[at : opening[name]])
            at, opening = tag.end(), {}
            if name == "task-notification":
                tail = re.compile(_NOTIFICATION_TAIL).match(text, at)
                at = tail.end() if tail else at
    return "".join(kept) + text[at:]


def _inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0]


def _request(text: str) -> str:
    """The person's part of a message that a host has built around it."""
    if text.startswith(("<command-name>", "<command-message>", "<command-args>")):
        command = _inside("command-name", text).strip("/ ")
        return "" if command in _SETTING_COMMANDS else _inside("command-args", text)
    if text.startswith(("<user_query>", "<timestamp>")) and "</user_query>" in text:  # Cursor
        return _inside("user_query", text)
    if text.startswith(_CODEX_CONTEXT):
        return "".join(re.split(_CODEX_REQUEST, text, maxsplit=1)[1:])
    if text.startswith(_HERMES_SKILL):
        requests = re.findall(_HERMES_REQUEST, text)
        return requests[-1] if requests else ""
    if text.startswith(_HERMES_NOTE) and "]\n\n" in text:
        return text.partition("]\n\n")[2]
    if text.startswith('<skill name="') and "\n</skill>" in text:  # pi
        return text.rpartition("\n</skill>")[2]
    return without_envelope(text)


def unwrapped(prompt: str) -> str:
    """One part of a user's message without its host's words. Private spans are still in it."""
    text = strip_blocks(without_host_spans(prompt.replace("\r\n", "\n")))
    text = _request(text.strip().removeprefix("\ufeff")).strip()
    if text == "[]" or text.startswith(_HOST_OPENINGS):
        return ""
    return "" if text.startswith("<") and re.match(_HOST_ELEMENT, text) else text


def keepable(text: str) -> str:
    """A note or a turn without private spans and injected blocks."""
    if not text.isascii():  # hosts cut long output through the middle of a surrogate pair
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = _without_private(strip_blocks(text.replace("\r\n", "\n")))[0]
    return text.strip() if text.strip().strip("\ufeff\u200b\0") else ""


def typed_words(prompt: str) -> str:
    """What the person typed and lets vecmem see. Empty for a prompt that a host made itself."""
    return keepable(unwrapped(prompt))
