"""What the installed vecmem offers, as a list of facts about each subject.

A later release must still have every fact. The exception is one that starts with `requires`:
it may lose those, and must gain none. Add steps to the scenarios, but rename and remove none,
since the records name them.
"""

import dataclasses
import enum
import inspect
import json
import re
import shlex
import signal
import subprocess

import vecmem
from tests.releases.machine import EXECUTABLE, FACT, QUESTION, write

REQUIRES = "requires "
HOST_FOLDERS = ".claude .codex .hermes .config/opencode .grok .openclaw".split()
_TURNS = {"user": "Where do the alpacas graze?", "assistant": "In the north pasture."}
_KEYED_BY_DATA = ("sources",)
_JSON_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", list: "array"}
_PROTOCOLS = ("__enter__", "__exit__", "__iter__", "__next__", "__len__", "__getitem__")


def _shown(value):
    return repr(value.value) + f" ({value.name})" if isinstance(value, enum.Enum) else repr(value)


def _signature(function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for position, each in enumerate(parameters):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            yield "*args" if each.kind is each.VAR_POSITIONAL else "**kwargs"
            continue
        if each.kind is not each.KEYWORD_ONLY:
            yield f"{each.name} at {position}"
        if each.kind is not each.POSITIONAL_ONLY:
            yield f"{each.name}="
        required = each.default is each.empty
        yield REQUIRES + each.name if required else f"{each.name}={_shown(each.default)}"


def _class(name, cls):
    public = [getattr(vecmem, other) for other in vecmem.__all__]
    bases = [base for base in cls.__mro__[1:-1] if base in (*public, tuple, list, str, Exception)]
    facts = [f"is a {base.__name__}" for base in bases]
    if issubclass(cls, enum.Enum):
        yield name, facts + [f"{member.name}={member.value!r}" for member in cls]
        return
    fields = getattr(cls, "_fields", ())
    if dataclasses.is_dataclass(cls):
        fields = [field.name for field in dataclasses.fields(cls)]
    # Records is built from internal objects, so nobody else can call it.
    if name != "Records" and (fields or inspect.isfunction(cls.__init__)):
        yield f"{name}()", list(_signature(cls))
    example = {
        "Hits": lambda: cls([], by_meaning=True, searched_archive=False, notices=[]),
        "VecmemError": lambda: cls("code", "message"),
    }.get(name, lambda: cls)()
    inherited = {each for base in bases if base not in public for each in dir(base)}
    for member in dict.fromkeys([*fields, *dir(example)]):
        if member not in fields and (
            member in inherited or (member.startswith("_") and member not in _PROTOCOLS)
        ):
            continue
        method = member not in fields and callable(getattr(cls, member, None))
        facts.append(f".{member}()" if method else f".{member}")
        if method and member not in _PROTOCOLS:
            yield f"{name}.{member}()", list(_signature(getattr(cls, member)))
    yield name, facts


def library(machine):
    found = {"__all__": list(vecmem.__all__)}
    for name in vecmem.__all__:
        value = getattr(vecmem, name)
        if inspect.isclass(value):
            found |= _class(name, value)
        elif callable(value):
            found[f"{name}()"] = list(_signature(value))
    return found


def _rows(help):
    """Each row of a help page: its panel, whether it is required, and its text."""
    panel = None
    for line in help.splitlines():
        if heading := re.match(r"╭─ (.*?) ─", line):
            panel = heading[1]
        elif line.startswith("│"):
            row = line.strip("│ ")
            yield panel, row.startswith("*"), row.lstrip("* ")


def _option(row, required):
    names, rest = re.match(r"((?:-[\w-]+[, ]*)+)(.*)", row).groups()
    value = re.match(r"(?!<bool>|BOOL)([A-Z0-9.,]+|<\S+>)  ", rest)
    flags = re.findall(r"-[\w-]+", names)
    yield from (f"{flag} VALUE" if value else flag for flag in flags)
    if required:
        yield REQUIRES + flags[0]
    if choices := re.search(r"One of: (.*?)\.", rest):
        yield from (f"{flags[0]} {choice}" for choice in choices[1].split(", "))
    if default := re.search(r"\[default: (.*?)\]", rest):
        yield f"{flags[0]} defaults to {default[1]}"


def commands(machine, *words):
    code, help = machine.vecmem(*words, "--help")
    assert code == 0, f"no help for {words}"
    facts, below, position = [], {}, 0
    for panel, required, row in _rows(help):
        if panel == "Options":
            facts += _option(row, required)
        elif panel == "Arguments":
            position += 1
            facts += [f"argument {position}", *[f"{REQUIRES}argument {position}"] * required]
        else:
            below |= commands(machine, *words, row.split()[0])
    if re.search(r"Usage: (?!.*COMMAND).*\.\.\.", help):
        facts.append(f"argument {position} repeats")
    return {" ".join(["vecmem", *words]): facts} | below


def keys(value, path=""):
    """Each key's path, and again with its type unless it is null."""
    if path:
        yield path
    if isinstance(value, dict):
        for key, item in value.items():
            name = "*" if path in _KEYED_BY_DATA else key
            yield from keys(item, f"{path}.{name}" if path else name)
    elif value is not None:
        yield f"{path}: {_JSON_TYPES[type(value)]}"
        for item in value if isinstance(value, list) else ():
            yield from keys(item, f"{path}[]")


def _outcome(reply):
    codes = [f"{key} is {json.dumps(reply[key])}" for key in ("ok", "error") if key in reply]
    return [*codes, *keys(reply)]


def _files(machine):
    work, when = machine.work, "2026-03-02T11:00:00Z"
    write(work / "deploy.sh", "make deploy\n")
    write(work / "notes.md", "# Notes\n\nThe cache is cleared on Fridays.\n")
    write(work / "bad.jsonl", '{"text": "Lunch is at noon."}\n{"text": 3, "kind": "odd"}\n')
    write(work / "memory/MEMORY.md", "- [Gone](gone.md)\n")
    common = {"sessionId": "s", "cwd": str(work), "timestamp": when, "promptId": "p"}
    lines = [
        json.dumps(common | {"type": who, "uuid": who, "message": {"role": who, "content": text}})
        for who, text in _TURNS.items()
    ]
    write(machine.user / ".claude/projects/-work/s.jsonl", "\n".join(lines) + "\n")
    (work / "own-model").symlink_to(machine.model)
    for folder in HOST_FOLDERS:
        (machine.user / folder).mkdir(parents=True, exist_ok=True)


_EARLY = f"""
init
init --agents=claude-code,grok-build,hermes-agent --dry-run
init --agents=all --no-capture
store "{FACT}" --id port --tag ops --source chat --source-key 1 --file deploy.sh
store "Staging listens on port 9090." --id moved
store "Backups are kept for 30 days." --id kept --pin
store kept --content "Backups are kept for 35 days."
store "Logs go to syslog." --id logs --global
store "Logs go to journald." --id journal --global --supersedes logs
store "The deploy token is ghp_{"a1B2" * 9}" --id token
store "The printer is on the third floor." --id printer --importance 0
store "Tea is in the left cupboard." --id tea
store "Mina sees her physician on Monday." --id doctor
import-brief --source reviewer --brief "The cache test is flaky."
reconcile --all
import notes.md --dry-run
import notes.md bad.jsonl
import --discover
recall "{QUESTION}" --explain
recall "where do the alpacas graze?" --no-reinforce
used port kept
show port
show kept
show logs
list --history
conflicts --scan
conflicts --dismiss port moved
supersede port moved
supersede port moved --undo
store "Backups are kept for 90 days." --id longer
keep moved
forget tea
forget token --purge
privacy doctor P1
hot-context --prompt "{QUESTION}"
handoff "Login works." --ids port
export --vectors
export all.jsonl --share
export logs --format markdown
lint memory
project list
backup copy.zip
restore copy.zip --force
pruner-daemon --cron
show nothing
forget kept
store text --importance 7
backup copy.zip
recall --limit
"""
_LATE = """
prune --dry-run
prune
status --home ~/.vecmem
check
"""
_LAST = """
model add ./own-model
model list
model use default
model remove ./own-model
project link api
uninstall --agents=all
"""


def json_output(machine):
    found = {}

    def play(script):
        for line in script.strip().splitlines():
            code, out = machine.vecmem(*shlex.split(line), "--json")
            name = re.sub(r"ghp_\w+", "…", line)
            name += " (again)" * (name in found)
            found[name] = [f"exits with {code}", *_outcome(json.loads(out))]

    _files(machine)
    play(_EARLY)
    machine.run(EXECUTABLE, "hook", "claude", stdin="not JSON")  # for `check` to report
    play("check --repair")
    for month in ("05", "08"):  # by one of them, something is about to go cold
        machine.env["VECMEM_NOW"] = f"2026-{month}-15T12:00:00+00:00"
        found["status"] = found.get("status", []) + _outcome(machine.json("status"))
    machine.env["VECMEM_NOW"] = "2028-03-02T12:00:00+00:00"
    play(_LATE)
    for archive in machine.home.glob("archive/*.parquet"):
        archive.unlink()
    play("check\ncheck --repair")
    play(_LAST)
    write(machine.user / ".grok/config.toml", "not = = TOML")
    play("init --agents=grok")
    with machine.start(EXECUTABLE, "pruner-daemon", "--json", stderr=subprocess.PIPE) as daemon:
        daemon.stderr.readline()  # it has pruned once
        daemon.send_signal(signal.SIGTERM)
        found["pruner-daemon"] = _outcome(json.loads(daemon.communicate(timeout=60)[0]))
    return found


def _schema(schema):
    for name, argument in schema["properties"].items():
        items = f" of {argument['items']['type']}" if "items" in argument else ""
        yield f"{name}: {argument['type']}{items}"
        yield from (f"{name} may be {choice}" for choice in argument.get("enum", ()))
        if "maximum" in argument:
            yield f"{name} spans {argument['minimum']} to {argument['maximum']}"
    yield from (REQUIRES + name for name in schema.get("required", ()))


def _text(answer):
    """The JSON in a tool's answer."""
    return json.loads(answer["content"][0]["text"] or "{}") if "content" in answer else answer


def mcp(machine):
    def call(name, **arguments):
        return "tools/call", {"name": name, "arguments": arguments}

    def hook(host, event, **more):
        payload = machine.event(event, f"{host} {event}", **more)
        return "vecmem/hook", {"host": host, "payload": payload, "failure": None}

    write(machine.work / "deploy.sh", "make deploy\n")
    for name in ("changed", "missing"):
        write(machine.work / name, "before")
        machine.vecmem("store", f"A note on the {name} file.", "--file", name)
    write(machine.work / "changed", "after")
    (machine.work / "missing").unlink()
    for speaker, text in _TURNS.items():
        machine.vecmem("store", text, "--thread", "t", "--speaker", speaker, "--kind", "episodic")
    prompt, bloat = {"prompt": QUESTION, "cwd": str(machine.work)}, machine.bloating_write()
    elsewhere = {"_meta": {"vecmem/cwd": str(machine.user)}}
    requests = {
        "store": call("store", text=FACT, id="port", pinned=True, file="deploy.sh"),
        "store, contradicting": call("store", text="Staging listens on port 9090.", id="moved"),
        "recall": call("recall", query=QUESTION, limit=2),
        "recall, of turns": call("recall", query=_TURNS["user"], kind="episodic"),
        "recall, of nothing": call("recall", query="zebra", kind="self"),
        "list": call("list"),
        "used": call("used", ids=["port"]),
        "hot_context": call("hot_context", prompt=QUESTION),
        "hot_context as Claude's hook": call(
            "hot_context", host="claude", session_id="a", **prompt
        ),
        "hot_context as Codex's hook": call("hot_context", host="codex", session_id="b", **prompt),
        "vecmem/hook, at a start": hook("hermes", "SessionStart"),
        "vecmem/hook, at a prompt": hook("hermes", "UserPromptSubmit", prompt=QUESTION),
        "vecmem/hook, at a write": hook(
            "claude", "PreToolUse", tool_name="Write", tool_input=bloat
        ),
        "vecmem/hook, at a stop": hook("hermes", "Stop"),
        "keep, with vecmem/cwd elsewhere": ("tools/call", call("keep", id="port")[1] | elsewhere),
        "keep": call("keep", id="port"),
        "forget, refused": call("forget", id="port"),
        "supersede": call("supersede", old="moved", new="port"),
        "forget": call("forget", id="moved"),
        "import_brief": call("import_brief", source="reviewer", brief="The cache test is flaky."),
        "status": call("status"),
        "ping": ("ping", {}),
    }
    hello, listed, *answers = machine.mcp(
        [EXECUTABLE, "mcp"], ("tools/list", {}), *requests.values()
    )
    found = {"initialize": [f"speaks {hello['protocolVersion']}", *keys(hello)]}
    found |= {f"tool {tool['name']}": [*_schema(tool["inputSchema"])] for tool in listed["tools"]}
    for name, answer in zip(requests, answers, strict=True):
        refused = "error" in answer
        state = "is refused" if refused else "fails" if answer.get("isError") else "succeeds"
        found[f"call {name}"] = [state, *_outcome(_text(answer))]
    return found


def hermes_facts(plugin):
    registered = [f"{kind[:-1]} {name}" for kind in ("hooks", "skills") for name in plugin[kind]]
    return {
        "registers": registered,
        "pre_llm_call": [
            *keys(plugin["injected"]),
            *["injects"] * (FACT in str(plugin["injected"])),
        ],
        "call vecmem_recall": _outcome(json.loads(plugin["recalled"])),
    } | {f"tool {name}": [*_schema(schema)] for name, schema in plugin["tools"].items()}


def hermes(machine):
    machine.vecmem("store", FACT)
    return hermes_facts(machine.hermes())


SECTIONS = {each.__name__: each for each in (library, commands, json_output, mcp, hermes)}


def broken(released, now):
    """What a subject has lost, and what it has come to require."""
    if now is None:
        return ["it is gone"]
    lost = [f"lost: {f}" for f in released if f not in now and not f.startswith(REQUIRES)]
    return lost + [f"now {f}" for f in now if f not in released and f.startswith(REQUIRES)]
