"""A hook's payload as a job that is safe to write down, and the records that a job gives."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from vecmem.core import clock
from vecmem.formats.items import Item
from vecmem.text.secrets import mask_secrets, refuse_secret_name
from vecmem_adapters.capture.handover import CONVERSATION_START
from vecmem_adapters.readers import discovery
from vecmem_adapters.readers.dialects import hermes, openclaw
from vecmem_adapters.readers.dialects.registry import HISTORIES
from vecmem_adapters.readers.dialects.workspaces import workspace_project
from vecmem_adapters.readers.reading import Mode, Reading
from vecmem_adapters.readers.speech import ASSISTANT, USER, said
from vecmem_adapters.readers.turns import Conversation, Turn

if TYPE_CHECKING:
    from vecmem import Vecmem

_UNATTENDED = (*hermes.UNATTENDED, "heartbeat")


class Job(NamedTuple):
    """Its texts are already cleaned and masked."""

    host: str
    event: str
    at: float = 0
    folder: str = ""
    thread: str = ""
    exchange: str = ""
    transcript: str = ""
    prompt: str = ""
    reply: str = ""


def to_job(host: str, event: str, payload: dict[str, Any]) -> Job | None:
    """None for a payload that is not the end of a turn with a person."""
    if event == CONVERSATION_START:
        return Job(host, event)
    given = {key.replace("-", "_"): value for key, value in payload.items()}

    def first(*keys: str) -> str:
        return next((given[key] for key in keys if given.get(key) and type(given[key]) is str), "")

    unattended = first("platform", "trigger") in _UNATTENDED or given.get("agent_id")
    thread, transcript = first("session_id", "thread_id"), first("transcript_path")
    if host not in HISTORIES or unattended or not (thread or transcript or first("turn_id")):
        return None
    for name in (thread, transcript, first("prompt_id", "turn_id")):
        refuse_secret_name("session", name)
    inputs = given.get("input_messages")  # every prompt so far, of which the last is this turn's
    prompt = inputs[-1] if isinstance(inputs, list) and inputs else given.get("user_message")
    prompt = HISTORIES[host].typed(prompt) if isinstance(prompt, str) else prompt
    reply = said(ASSISTANT, first("last_assistant_message", "assistant_response"))
    return Job(
        host,
        event,
        clock.now(),
        os.path.abspath(first("cwd")),
        thread or Path(transcript).stem or first("turn_id"),
        first("prompt_id", "turn_id"),
        transcript and os.path.abspath(os.path.expanduser(transcript)),
        mask_secrets(said(USER, prompt))[0],
        "" if host == "openclaw" and reply in openclaw.SILENCES else mask_secrets(reply)[0],
    )


def _from_payload(reading: Reading, job: Job, project: str) -> Iterator[Item]:
    # An agent may have changed folder since its conversation began, and a thread has one project.
    begun = reading.memory.list(thread=job.thread[:400], all_projects=True, limit=1)
    home = begun[0].project if begun else project
    conversation = Conversation(reading, HISTORIES[job.host].source, job.thread, home, job.host)
    for speaker, text in ((USER, job.prompt), (ASSISTANT, job.reply)):
        if text:
            yield from conversation.from_payload(
                Turn(speaker, text, clock.moment(job.at), job.exchange)
            )


def is_wanted(memory: Vecmem, job: Job) -> bool:
    """Whether a finished turn was in a project that has capture on."""
    reading = Reading(memory)
    if job.host == "openclaw":
        workspace_project(reading, job.folder)
    return reading.captures(job.folder)


def steps(memory: Vecmem, job: Job) -> Iterator[Iterator[Item]]:
    """Each step is imported before the next begins.

    The host's own record comes first, since only it has queued prompts and earlier replies. It may
    lag behind the hook, so the payload then gives what is still missing.
    """
    if job.event == CONVERSATION_START:
        yield discovery.read_missed(Reading(memory), clock.now() - clock.DAY)
    elif is_wanted(memory, job) and (project := memory.project_of(job.folder)):
        reading = Reading(memory, mode=Mode.CAPTURED, fallback=project)
        yield discovery.read_thread(reading, job.host, job.thread, job.transcript)
        yield _from_payload(reading, job, project)
