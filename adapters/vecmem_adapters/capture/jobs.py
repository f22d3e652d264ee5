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
from vecmem_adapters.readers.dialects import Claude, Codex
from vecmem_adapters.readers.reading import Mode, Reading
from vecmem_adapters.readers.speech import ASSISTANT, USER, said
from vecmem_adapters.readers.turns import Conversation, Turn

if TYPE_CHECKING:
    from vecmem import Vecmem

_SOURCES = {"claude": Claude.host, "codex": Codex.host, "hermes": "hermes"}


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

    by_subagent = given.get("platform") == "subagent" or given.get("agent_id")
    thread, transcript = first("session_id", "thread_id"), first("transcript_path")
    if host not in _SOURCES or by_subagent or not (thread or transcript or first("turn_id")):
        return None
    for name in (thread, transcript, first("prompt_id", "turn_id")):
        refuse_secret_name("session", name)
    inputs = given.get("input_messages")  # every prompt so far, of which the last is this turn's
    prompt = inputs[-1] if isinstance(inputs, list) and inputs else given.get("user_message")
    return Job(
        host,
        event,
        clock.now(),
        os.path.abspath(first("cwd")),
        thread or Path(transcript).stem or first("turn_id"),
        first("prompt_id", "turn_id"),
        transcript and os.path.abspath(os.path.expanduser(transcript)),
        mask_secrets(said(USER, prompt))[0],
        mask_secrets(said(ASSISTANT, first("last_assistant_message", "assistant_response")))[0],
    )


def _from_host(reading: Reading, job: Job) -> Iterator[Item]:
    if job.host == "hermes":
        yield from discovery.read_hermes_history(reading, session=job.thread)
        return
    paths = [Path(job.transcript)] if os.path.isfile(job.transcript) else []
    if job.host == "codex" and not paths:
        paths = discovery.rollouts(f"-{job.thread}")
    for path in paths:
        yield from discovery.read_host_file(reading, path, Codex if job.host == "codex" else Claude)


def _from_payload(reading: Reading, job: Job, project: str) -> Iterator[Item]:
    # An agent may have changed folder since its conversation began, and a thread has one project.
    begun = reading.memory.list(thread=job.thread[:400], all_projects=True, limit=1)
    home = begun[0].project if begun else project
    conversation = Conversation(reading, _SOURCES[job.host], job.thread, home, job.host)
    for speaker, text in ((USER, job.prompt), (ASSISTANT, job.reply)):
        if text:
            yield from conversation.from_payload(
                Turn(speaker, text, clock.moment(job.at), job.exchange)
            )


def steps(memory: Vecmem, job: Job) -> Iterator[Iterator[Item]]:
    """Each step is imported before the next begins.

    The host's own record comes first, since only it has queued prompts and earlier replies. It may
    lag behind the hook, so the payload then gives what is still missing.
    """
    if job.event == CONVERSATION_START:
        yield discovery.read_missed(Reading(memory), clock.now() - clock.DAY)
    elif Reading(memory).captures(job.folder) and (project := memory.project_of(job.folder)):
        reading = Reading(memory, mode=Mode.CAPTURED, fallback=project)
        yield _from_host(reading, job)
        yield _from_payload(reading, job, project)
