import re

import pytest

from tests.hosts import pinned
from tests.hosts.machine import LEARNT, PINNED, PROMPT, RELEVANT
from tests.hosts.model import DELEGATED, DELEGATING, Call

pytestmark = pytest.mark.hosts
HOST = "claude"
STORE = Call("mcp__plugin_vecmem_vecmem__store", {"text": LEARNT})


@pytest.fixture
def claude(machine):
    machine.environment |= {
        "ANTHROPIC_API_KEY": "none",
        "ANTHROPIC_BASE_URL": machine.model.url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
    }
    (machine.user / ".claude").mkdir()
    return pinned.from_npm(HOST)


def asking(claude, prompt, *options):
    allowed = "--allowedTools", "Write", STORE.name
    return claude, "-p", prompt, *options, "--permission-mode", "default", *allowed


def test_a_turn_is_given_memories_stores_one_and_is_captured(machine, claude):
    machine.set_up("--agents=all", "--capture")
    machine.run(claude, "plugin", "validate", machine.user / ".claude/skills/vecmem")

    requests = machine.turn(*asking(claude, PROMPT), calls=[STORE])
    machine.assert_remembers(requests)
    assert "Long-term memory across conversations" in requests[0]
    machine.assert_captured()


@pytest.mark.parametrize("left_out", [(), ("CLAUDE.md", "CLAUDE.local.md")])
def test_the_files_that_it_loads_are_known(machine, claude, left_out):
    machine.lay_out_instructions(*left_out)
    machine.assert_knows_what_is_loaded(HOST, claude, "-p")


def test_a_memory_is_repeated_only_after_a_compaction(machine, claude):
    machine.set_up("--agents=claude")
    machine.turn(*asking(claude, PROMPT))
    resumed = machine.turn(*asking(claude, PROMPT, "--continue"))[0]
    assert (resumed.count(RELEVANT), resumed.count(PINNED)) == (1, 1)

    machine.turn(*asking(claude, "/compact", "--continue"))
    compacted = machine.turn(*asking(claude, PROMPT, "--continue"))[0]
    assert (compacted.count(RELEVANT), compacted.count(PINNED)) == (1, 1)


def test_an_oversized_index_is_denied_and_a_smaller_one_allowed(machine, claude):
    machine.set_up("--agents=claude")
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(machine.project))
    index = machine.user / ".claude/projects" / slug / "memory/MEMORY.md"
    large, small = ("".join(f"- note {n}\n" for n in range(lines)) for lines in (250, 20))

    def write(content):
        call = Call("Write", {"file_path": str(index), "content": content})
        return machine.turn(*asking(claude, "Save your notes."), calls=[call])[-1]

    assert re.search(r"250 lines.{0,80}190", write(large))
    assert not index.exists()
    write(small)
    assert index.read_text() == small


def test_notes_come_with_the_results_of_tools(machine, claude):
    read = Call("Read", {"file_path": machine.set_up_for_actions(HOST)})
    runs = [Call("Bash", {"command": f"./deploy.sh {code}"}) for code in (0, 3)]
    command = *asking(claude, "Go on."), "Bash"
    machine.assert_action_notes_came(machine.turn(*command, calls=[read, read, *runs]))


def test_a_subagent_gets_the_note_that_its_parent_has_had(machine, claude):
    read = Call("Read", {"file_path": machine.set_up_for_actions(HOST)})
    task = Call("Agent", {"description": "Look", "prompt": DELEGATED, "run_in_background": False})
    command = asking(claude, DELEGATING)
    machine.assert_subagent_gets_its_own_note(*command, read=read, delegating=[task])


def test_a_note_approves_nothing(machine, claude):
    machine.set_up_for_actions(HOST)
    run = Call("Bash", {"command": "./deploy.sh 0 > ran.txt"})
    machine.turn(*asking(claude, "Go on."), calls=[run])
    assert not (machine.project / "ran.txt").exists()
