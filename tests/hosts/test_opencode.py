import json
import re

import pytest

from tests.hosts import pinned
from tests.hosts.machine import LEARNT, ON_FILE, PINNED, PROMPT, RELEVANT
from tests.hosts.model import DELEGATED, DELEGATING, REPLY, Call

pytestmark = pytest.mark.hosts
HOST = "opencode"


@pytest.fixture
def opencode(machine):
    for feature in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"):
        machine.environment[f"OPENCODE_DISABLE_{feature}"] = "1"
    machine.environment["npm_config_offline"] = "true"
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{machine.model.url}/v1", "apiKey": "none"},
        "models": {"scripted": {"limit": {"context": 200_000, "output": 1_000}}},
    }
    settings = {
        "model": "scripted/scripted",
        "share": "disabled",
        "enabled_providers": ["scripted"],
        "provider": {"scripted": provider},
        "permission": {"external_directory": "allow"},
    }
    machine.write(".config/opencode/opencode.jsonc", f"// the user's own\n{json.dumps(settings)}")
    return pinned.from_npm(HOST), "run"


def test_a_turn_is_given_memories_and_stores_one(machine, opencode):
    machine.set_up("--agents=all")

    requests = machine.turn(*opencode, PROMPT, calls=[Call("vecmem_store", {"text": LEARNT})])
    machine.assert_remembers(requests)
    assert "Long-term memory across conversations" in requests[0]

    resumed = machine.turn(*opencode, "--continue", PROMPT)[0]
    assert (resumed.count(RELEVANT), resumed.count(PINNED)) == (1, 1)


@pytest.mark.parametrize("left_out", [(), ("AGENTS.md",)])
def test_the_files_that_it_loads_are_known(machine, opencode, left_out):
    machine.lay_out_instructions(*left_out)
    machine.assert_knows_what_is_loaded(HOST, *opencode)


def test_a_memory_is_repeated_after_a_compaction(machine, opencode):
    machine.set_up("--agents=opencode,claude")  # OpenCode reads Claude's skills folder too
    machine.model.full = True
    machine.turn(*opencode, PROMPT)
    compacted = machine.turn(*opencode, "--continue", PROMPT)[0]
    assert (compacted.count(RELEVANT), compacted.count(PINNED)) == (1, 1)
    assert compacted.rindex(RELEVANT) > compacted.rindex(REPLY)


def test_an_oversized_index_is_denied_and_a_smaller_one_allowed(machine, opencode):
    machine.set_up("--agents=opencode")
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(machine.project))
    index = machine.user / ".claude/projects" / slug / "memory/MEMORY.md"
    large, small = ("".join(f"- note {n}\n" for n in range(lines)) for lines in (250, 20))
    calls = [Call("write", {"filePath": str(index), "content": text}) for text in (small, large)]

    requests = machine.turn(*opencode, "Save your notes.", calls=calls)
    assert re.search(r"250 lines.{0,80}190", requests[-1])
    assert index.read_text() == small


def test_notes_come_with_the_results_of_tools(machine, opencode):
    read = Call("read", {"filePath": machine.set_up_for_actions(HOST)})
    runs = [
        Call("bash", {"command": f"./deploy.sh {code}", "description": "Run"}) for code in (0, 3)
    ]
    machine.assert_action_notes_came(machine.turn(*opencode, "Go on.", calls=[read, read, *runs]))

    resumed = machine.turn(*opencode, "--continue", "Go on.", calls=[read])[-1]
    assert resumed.count(ON_FILE) == 1


def test_a_subagent_gets_the_note_that_its_parent_has_had(machine, opencode):
    read = Call("read", {"filePath": machine.set_up_for_actions(HOST)})
    task = Call("task", {"description": "Look", "prompt": DELEGATED, "subagent_type": "general"})
    machine.assert_subagent_gets_its_own_note(*opencode, DELEGATING, read=read, delegating=[task])
