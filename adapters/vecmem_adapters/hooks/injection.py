"""The text that a conversation's start or a prompt brings into the conversation."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from vecmem import HotContext, Vecmem
from vecmem.core.notices import NoticeCode, has_code
from vecmem_adapters.hooks.announcing import announcement
from vecmem_adapters.hooks.deadline import Attempt
from vecmem_adapters.hooks.loaded import loaded_in_conversation
from vecmem_adapters.hooks.opening import opened
from vecmem_adapters.hosts.contract import START, Dialect, text

# Given the text for the model and the line for the person: whether they will reach the host.
Promise = Callable[[str, str], bool]

MAX_BYTES = 9_999  # every host passes this much whole
MAX_PROMPT = 20_000


def _prompt(payload: dict[str, Any]) -> str | None:
    prompt = text(payload, "prompt").replace("\0", " ").strip()
    if len(prompt) > MAX_PROMPT:  # the question stands before or after what was pasted
        return f"{prompt[: MAX_PROMPT // 2]}\n{prompt[-MAX_PROMPT // 2 :]}"
    return prompt or None


def _holding(payload: dict[str, Any]) -> list[str] | None:
    """The ids that the conversation still holds, where the event tells."""
    if payload.get("source") in ("compact", "clear"):
        return []
    if "held" not in payload:
        return None
    from vecmem.text.fence import ids_in

    return list(ids_in(text(payload, "held")))


def _memories(
    attempt: Attempt, payload: dict[str, Any], warm: Vecmem | None, start: bool, promise: Promise
) -> HotContext:
    with opened(attempt.home, warm) as memory:
        here, session = memory.at(text(payload, "cwd") or memory.cwd), text(payload, "session_id")
        found = here.hot_context(
            _prompt(payload),
            session=session or None,
            start=start,
            holding=_holding(payload),
            lasting=payload.get("lasting") is not False,
            loaded=loaded_in_conversation(attempt.host, here.cwd, session),
            deliver=lambda block: promise(block.context, announcement(block, attempt.home)),
        )
    for notice in found.notices:
        if has_code(notice, NoticeCode.KEYWORD_ONLY):
            attempt.failed(notice)
    return found


def _prepare(
    attempt: Attempt, dialect: Dialect, payload: dict[str, Any], warm: Vecmem | None
) -> None:
    from vecmem_adapters.capture.following import follow_in_a_hook

    with opened(attempt.home, warm) as memory:
        here = memory.at(text(payload, "cwd") or memory.cwd)
        dialect.settle_in(here)
        follow_in_a_hook(here, attempt.host)


def _begin_capture(attempt: Attempt, payload: dict[str, Any]) -> None:
    from vecmem_adapters.capture.handover import on_conversation_start

    on_conversation_start(attempt.host, payload, attempt.home)


def _lint_report(attempt: Attempt, payload: dict[str, Any], deliver: Callable[[str], bool]) -> str:
    from vecmem_adapters.claude_memory.daily import notice

    return notice(Path(text(payload, "cwd") or "."), attempt.home, deliver)


def _with_report(context: str, report: str) -> str:
    """The report gives way, since a block that is cut would lose the end of its fence."""
    room = max(0, MAX_BYTES - len(context.encode()) - 2)
    report = report.encode(errors="replace")[:room].decode(errors="ignore")
    return "\n\n".join(part for part in (context, report) if part)


def injection(
    attempt: Attempt,
    dialect: Dialect,
    payload: dict[str, Any],
    memory: Vecmem | None,
    promise: Promise,
) -> tuple[str, str]:
    """The text for the model, and the line for the person."""
    first = attempt.event == START or payload.get("start") is True
    # A resumed conversation still holds what its start brought.
    start = payload.get("opening", first and payload.get("source") != "resume") is True
    context = report = line = ""
    turned_off = False
    if first:
        attempt.guarded(lambda: _prepare(attempt, dialect, payload, memory))
    if start or _prompt(payload) or _holding(payload):
        found = attempt.guarded(lambda: _memories(attempt, payload, memory, start, promise))
        if found:
            context, line = found.context, announcement(found, attempt.home)
            turned_off = any(has_code(each, NoticeCode.INJECTION_OFF) for each in found.notices)
    if first:
        attempt.guarded(lambda: _begin_capture(attempt, payload))
    if first and dialect.reads_claudes_memory and not turned_off:

        def deliver(report: str) -> bool:
            return promise(_with_report(context, report), line)

        report = attempt.guarded(lambda: _lint_report(attempt, payload, deliver)) or ""
    return _with_report(context, report), line
