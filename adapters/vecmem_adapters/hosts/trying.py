"""Start each hook and server as its host would, and see what answers."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, Any

from vecmem_adapters.hosts import registry
from vecmem_adapters.hosts.contract import DONE, FAILED, PROMPT, START, STOP, TOOL, TRIAL
from vecmem_adapters.hosts.wiring import TIMEOUT_SECONDS
from vecmem_adapters.install.applying import Outcome
from vecmem_adapters.install.edits import Host, Start

if TYPE_CHECKING:
    from vecmem import Status, Vecmem

_INJECTION, _ACTIONS, _TOOLS = "injection", "notes for actions", "tools"
_CAPTURE, _GUARD = "capture", "the MEMORY.md guard"
_FEATURES = {START: _INJECTION, PROMPT: _INJECTION, DONE: _ACTIONS, FAILED: _ACTIONS}
_FEATURES |= {STOP: _CAPTURE, TOOL: _GUARD}
# What a host that filters the environment still passes on, on any system.
_BASIC = ("HOME", "PATH", "USER", "LOGNAME", "LANG", "SHELL", "TERM", "TMPDIR")
_BASIC_ON_WINDOWS = ("SYSTEMROOT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP")

Json = dict[str, Any]


def _run(start: Start, messages: Sequence[Json]) -> tuple[list[Json], str]:
    """The objects that the process prints, and the likely cause should one be missing."""
    environment = None
    if start.passed_on is not None:
        names = (*_BASIC, *_BASIC_ON_WINDOWS, *start.passed_on)
        environment = {name: os.environ[name] for name in names if name in os.environ}
    given = "".join(f"{json.dumps(message)}\n" for message in messages).encode()
    try:
        ran = subprocess.run(
            start.words, input=given, env=environment, capture_output=True, timeout=TIMEOUT_SECONDS
        )
    except subprocess.TimeoutExpired:
        return [], f"no answer came within {TIMEOUT_SECONDS} s"
    except OSError as error:
        return [], f"{start.words[0]} cannot be started: {error.strerror}"
    complaint = ran.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    if ran.returncode:
        return [], complaint or f"it exited with code {ran.returncode}"
    try:
        answers = [dict(json.loads(line)) for line in ran.stdout.splitlines()]
    except (ValueError, TypeError):
        return [], "it printed something that is not JSON"
    return answers, complaint or "it gave no answer; `vecmem check` may say why"


def _request(host: str, start: Start, event: str) -> Json:
    payload = {TRIAL: event, "hook_event_name": TRIAL}
    if start.via == "method":
        return {"method": "vecmem/hook", "params": {"host": host, "payload": payload}}
    call = {"name": "hot_context", "arguments": {"host": host} | payload}
    return {"method": "tools/call", "params": call}


def _reports(host: str, start: Start) -> Iterator[tuple[str | None, Json]]:
    """For each event, and under None for a server's tools: what it reports, or its `error`."""
    if start.via == "stdin":
        for event in start.events:
            answers, cause = _run(start, [{TRIAL: event}])
            yield event, answers[0] if answers else {"error": cause}
        return
    requests = {"initialize": {"method": "initialize"}, "tools": {"method": "tools/list"}}
    requests |= {event: _request(host, start, event) for event in start.events}
    answers, cause = _run(start, [{"jsonrpc": "2.0", "id": id} | it for id, it in requests.items()])
    results = {answer.get("id"): answer.get("result") or {} for answer in answers}
    yield None, {} if results.get("tools", {}).get("tools") else {"error": cause}
    for event in start.events:
        try:
            yield event, json.loads(results[event]["content"][0]["text"])
        except (LookupError, ValueError):
            yield event, {"error": cause}


def _lacks(host: Host, report: Json, here: Status) -> Iterator[str]:
    """What this command reaches and the host's process does not."""
    if here.model.available and report.get("model") is False:
        yield f"the model (it is not found in the environment that {host.title} gives)"
    if report.get("locked", 0) > here.locked:
        yield f"encrypted memories ({host.title} does not pass VECMEM_KEY on to vecmem)"


def _tried(host: Host, outcome: Outcome, here: Status, capturing: bool) -> Outcome:
    if outcome.problem:
        return outcome
    hooking = registry.part(host.name, "hooking")
    errors: dict[str, str] = {}  # empty for a feature that works
    lacking: list[str] = []
    for start in host.setup.starts(here.home):
        for event, report in _reports(host.name, start):
            feature = _FEATURES[hooking.DIALECT.events[event]] if event else _TOOLS
            if event and not report.get(TRIAL):
                report = {"error": f"it does not know the event {event}"} | report
            errors[feature] = errors.get(feature) or report.get("error", "")
            lacking += _lacks(host, report, here)
    if not capturing:
        errors.pop(_CAPTURE, None)
    features = [each for each in (_INJECTION, _TOOLS, _ACTIONS, _CAPTURE, _GUARD) if each in errors]
    fails = [
        f"{', '.join(each for each in features if errors[each] == cause)} ({cause})"
        for cause in dict.fromkeys(filter(None, errors.values()))
    ]
    works = [each for each in features if not errors[each]]
    return outcome._replace(works=works, fails=[*fails, *dict.fromkeys(lacking)])


def tried(hosts: Sequence[Host], outcomes: Sequence[Outcome], memory: Vecmem) -> list[Outcome]:
    """The outcomes of installing, with what works and what fails. No host itself is started."""
    here, capturing = memory.status(), memory.config.capture
    with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
        return list(pool.map(partial(_tried, here=here, capturing=capturing), hosts, outcomes))
