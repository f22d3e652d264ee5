"""What every host must do, written once."""

import itertools
import sys

import pytest

from tests.hosts.drivers import DRIVERS
from tests.hosts.machine import (
    LEARNT,
    MARKER,
    ON_ACTIONS,
    ON_FILE,
    PINNED,
    PROMPT,
    RELEVANT,
    UNRELATED,
    times,
)
from tests.hosts.model import DELEGATING, REPLY
from tests.hosts.pinned import WANTED

pytestmark = pytest.mark.hosts
RELEVANT_TOO = "The port that the staging database listens on is closed to the office network."


def on_hosts(*, that_can="ask"):
    names = [name for name, driver in DRIVERS.items() if hasattr(driver, that_can)]
    return pytest.mark.parametrize("host", names, indirect=True)


@on_hosts()
def test_a_turn_is_given_memories_stores_one_and_is_captured(machine, host):
    (outcome,) = machine.set_up("--agents=all", "--capture")["agents"]
    assert outcome["fails"] == []
    assert {"injection", "tools", "notes for actions", "capture"} <= set(outcome["works"])

    requests = host.ask(PROMPT, calls=[host.tool("store", text=LEARNT)])
    assert [times(each, RELEVANT, PINNED, UNRELATED) for each in requests] == [[1, 1, 0]] * 2
    assert host.skill is None or host.skill in requests[0]
    stored = {each["text"]: each["project"] for each in machine.vecmem("list")["memories"]}
    assert stored[LEARNT] == "shop"
    assert machine.captured(2) == sorted([PROMPT, REPLY])
    machine.vecmem("import", "--discover")
    assert machine.captured(2) == sorted([PROMPT, REPLY])

    (resumed,) = host.ask(PROMPT, *host.resume)
    assert REPLY in resumed
    assert times(resumed, RELEVANT, PINNED, UNRELATED) == [1, 1, 0]
    assert machine.vecmem("check")["hook_failures"] == []

    machine.vecmem("uninstall")
    (afterwards,) = host.ask(PROMPT)
    assert times(afterwards, RELEVANT, PINNED, "vecmem-memories") == [0, 0, 0]


def test_a_note_stored_in_one_host_arrives_in_the_next(machine):
    if len(WANTED) < 2:
        pytest.skip("needs two HOSTS")
    hosts = [DRIVERS[name](machine) for name in WANTED]
    machine.set_up("--agents=all")
    services = "billing search mail reports ledger media audit queue cache".split()
    notes = [f"The {name} service keeps its logs in /srv/{name}-logs." for name in services]
    hosts[-1].ask("Note it down.", calls=[hosts[-1].tool("store", text=notes[0])])
    for host, service, (last, new) in zip(hosts, services, itertools.pairwise(notes), strict=False):
        question = f"Where does the {service} service keep its logs?"
        requests = host.ask(question, calls=[host.tool("store", text=new)])
        assert requests[0].count(last) == 1, host.name


@on_hosts()
def test_notes_come_with_the_results_of_tools(machine, host):
    path = machine.set_up_for_actions(host.name)
    runs = [host.shell(f"./deploy.sh {code}") for code in (0, 3)]
    requests = host.ask("Go on.", calls=[host.read(path), host.read(path), *runs])
    counts = [times(request, *ON_ACTIONS) for request in requests]
    assert counts == [[0, 0, 0], [1, 0, 0], [1, 0, 0], [1, 1, 0], [1, 1, 1]]

    resumed = host.ask("Go on.", *host.resume, calls=[host.read(path)])[-1]
    assert resumed.count(ON_FILE) == 1
    assert machine.vecmem("check")["hook_failures"] == []


@on_hosts(that_can="delegate")
def test_a_subagent_gets_the_note_that_its_parent_has_had(machine, host):
    read = host.read(machine.set_up_for_actions(host.name))
    machine.model.subagents_script[:] = [read]
    requests = host.ask(DELEGATING, calls=[read, *host.delegate()])
    assert requests[1].count(ON_FILE) == 1
    assert [each.count(ON_FILE) for each in requests if DELEGATING not in each] == [0, 1]


@on_hosts(that_can="compact")
def test_a_memory_is_repeated_after_a_compaction(machine, host):
    machine.set_up(f"--agents={host.name},claude")  # some read Claude's skills folder too
    host.ask(PROMPT)
    host.compact()
    compacted = host.ask(PROMPT, *host.resume)[0]
    assert times(compacted, RELEVANT, PINNED) == [1, 1]
    assert compacted.rindex(RELEVANT) > compacted.rindex(REPLY)


@on_hosts(that_can="fork")
def test_a_fork_is_not_given_what_it_has_from_its_parent(machine, host):
    machine.set_up(f"--agents={host.name}")
    host.ask(PROMPT)
    machine.vecmem("store", RELEVANT_TOO)
    forked = host.ask(PROMPT, *host.fork)[0]
    assert REPLY in forked
    assert times(forked, RELEVANT, PINNED, RELEVANT_TOO) == [1, 1, 1]


@pytest.mark.parametrize(
    ("host", "left_out"),
    [
        *((name, ()) for name in DRIVERS),
        ("claude", ("CLAUDE.md", "CLAUDE.local.md")),
        ("codex", ("AGENTS.override.md",)),
        ("hermes", ("AGENTS.md",)),
        ("opencode", ("AGENTS.md",)),
        ("pi", ("AGENTS.md", "AGENTS.override.md")),
    ],
    indirect=["host"],
    ids=lambda value: value if isinstance(value, str) else f"without-{len(value)}",
)
def test_the_files_that_it_loads_are_known(machine, host, left_out):
    workspace = machine.project
    machine.lay_out_instructions(*left_out)
    files = machine.instruction_files()
    request = host.ask("Hello.")[0]
    loaded = {str(path) for path in files if f"{MARKER}{path};" in request}
    folder = str(workspace) if host.name == "openclaw" else "."
    code = "import sys, vecmem_adapters.hooks.loaded as m; print(*m.loaded_files(*sys.argv[1:]), sep='\\n')"
    expected = set(machine.run(sys.executable, "-c", code, host.name, folder).splitlines())
    assert loaded
    assert expected & set(map(str, files)) == loaded
