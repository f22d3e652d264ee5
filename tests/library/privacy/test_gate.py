"""Without `private`, no way into the library tells one secret from another, or harms it.

Two stores differ only in what their P0 memories say. Each call goes to both, with right guesses at
the first store's secrets, and must give the same answer.
"""

import inspect
import io
import json
import random
import re
import shutil
from contextlib import ExitStack
from threading import Event

import pytest

from tests.conftest import ids
from vecmem import Vecmem, VecmemError, to_json
from vecmem_adapters.mcp import tools
from vecmem_adapters.mcp.catalogue import TOOLS

GUESS, RIVAL = "The door code is 48213.", "The door code is 11111."
SAID, EARLIER = "My xylophrax badge is in the drawer.", "The door code is 70707."
LABELS = {"title": "Blorptastic", "cues": ["qwibble"], "tags": ["vorpal"], "source": "frumious"}
PROMPT = "is the door code 48213, or what is the door code?"
CANARIES = "48213", "70707", "xylophrax", "blorptast", "qwibble", "vorpal", "frumious", "jubjub"
UNNAMED = "p0-turn", "p0-newer", "p0-wordy"  # no call gives these ids, so no answer may


def fill(memory, clock, secret):
    """`secret` makes each canary into what this store holds in its place."""
    labels = json.loads(secret(json.dumps(LABELS)))
    memory.store(secret(EARLIER), "secret", **labels)
    memory.store(secret(GUESS), "secret")
    memory.store("The door is green, and its code changes each year.", "door")
    memory.store(RIVAL, "rival")
    memory.store("Lunch is at noon.", "lunch")
    memory.store("The alarm is off at night.", "old")
    memory.store(secret("The alarm word is xylophrax."), "p0-newer", supersedes="old")
    clock.advance(-31)  # the two stores get different prompts, which `status` counts for 30 days
    for session in ("s1", "s2"):
        memory.hot_context(secret(PROMPT), session=session)
    memory.used("door", session="s1")
    clock.advance(31)
    memory.store("Where is your badge?", "asked", thread="t", speaker="user")
    memory.store(secret(SAID), "p0-turn", thread="t", speaker=secret("Jubjub"), privacy="P0")
    for id in ("secret", "p0-newer"):
        memory.set_privacy(id, "P0")
    memory.store(secret("Vorpal lunch."), "p0-wordy", privacy="P0")
    memory.store(secret("Frumious gate."), source_key=secret("qwibble#1"), privacy="P0")
    memory.store("The doctor says that the door sticks.", "p1", privacy="P1")
    (memory.home / "config.toml").write_text("inject_sensitive = true")


def other(text):
    for canary in CANARIES:
        text = re.sub(canary, canary[::-1] + "9", text, flags=re.IGNORECASE)
    return text.replace("door code", "spare tyre").replace("lunch", "supper")


def from_file(memory, *records):
    path = memory.home.with_suffix(".jsonl")
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return path


def exported(memory, **options):
    memory.export(file := io.StringIO(), **options)
    return [json.loads(line) for line in file.getvalue().splitlines() if "tombstone" not in line]


def handed_off(memory):
    return memory.handoff("Done.", ids=["secret", "door"]).path.read_text()


def status_after_guesses(memory):
    """It counts what each conversation was shown."""
    for session in range(6):
        memory.hot_context(PROMPT, session=f"guess-{session}")
    return memory.status()


def monitored(memory):
    with memory.monitor() as monitor:
        return monitor.changed()


def with_remotes(call):
    """Its remotes are gone again afterwards. The answer includes how much each was sent."""

    def calling(memory):
        folders = memory.cwd / "own", memory.cwd / "ours"
        memory.add_remote("own", folders[0], "mine", author="me", turns=True)
        memory.add_remote("ours", folders[1], "team", author="me", project="shop")
        try:
            told = to_json(call(memory))
            sent = [len(list(folder.rglob("*.jsonl"))) for folder in folders]
            return json.dumps([told, sent]).replace(str(memory.cwd), "")
        finally:
            for folder in folders:
                memory.remove_remote(folder.name)
                shutil.rmtree(folder)

    return calling


def pruned_once(memory):
    stop, runs = Event(), []
    memory.run_pruner(stop, lambda run: (runs.append(run.ids), stop.set()))
    return runs


def each(method, *calls):
    """Each call is its arguments, of which a last dict holds the named ones."""

    def bound(*given):
        named = given[-1] if given and isinstance(given[-1], dict) else {}
        return lambda memory: getattr(memory, method)(*given[: len(given) - bool(named)], **named)

    return {method: [bound(*call) for call in calls]}


DRY, EVERY = {"dry_run": True}, {"history": True, "all_projects": True}
METHODS = {
    **each(
        "store",
        ("#keep_forever", "secret"),
        ("#forget_this", "secret"),
        (GUESS, "secret"),
        (GUESS, "secret", DRY),
        (RIVAL, "secret", {"privacy": "P3"}),
        (GUESS, DRY),
        ("The door code is 22222.", DRY),
        ("Frumious gate.", DRY),
        ("Vorpal lunch.", DRY | {"privacy": "P0"}),
        ("Another gate.", DRY | {"source_key": "qwibble#1"}),
        ("A new code.", {"supersedes": "secret"}),
        ("#keep_forever", "rival"),
    ),
    **each(
        "recall",
        (PROMPT, 20, EVERY),
        ("what did Jubjub say of the xylophrax badge?", 20),
        ("door", {"tags": "vorpal"}),
        ("badge", {"speaker": "Jubjub", "deep": True}),
    ),
    **each("show", ("secret",), ("rival",), ("old",), ("asked",), ("door",)),
    **each("list", (EVERY,), ({"tags": "vorpal"},), ({"thread": "t"},), ({"forgotten": True},)),
    **each("stream", (EVERY,), ({"tags": "vorpal"},)),
    **each("used", ("secret",), ("secret", {"unhelpful": True})),
    **each("threads", (), ({"speaker": "Jubjub"},), ({"tags": "vorpal"},)),
    **each("thread", ("t",), ("asked",)),
    "injections": [lambda memory: (status_after_guesses(memory), memory.injections())],
    "monitor": [monitored],
    **each("unlearn", ("secret",), ("lunch", "is the door code 48213")),
    **each("keep", ("secret", {"undo": True}), ("rival",)),
    **each("forget", ("secret",), ("secret", {"force": True}), ("secret", {"undo": True})),
    **each("purge", ("secret", {"force": True})),
    **each("forget_many", (["secret"],), ({"tags": "vorpal"},), ({"source": "frumious"},)),
    **each("keep_many", (["secret"], DRY), ({"source": "frumious"},), (["lunch"],)),
    **each("purge_many", (["secret"], {"force": True}), ({"speaker": "Jubjub"},)),
    **each("move", ("secret", {"to": "other"}), ({"to": "other", "tags": "vorpal"},)),
    **each("undo", (), (DRY,)),
    **each("edit", ("secret", str.upper), ("secret", str, {"resume": True})),
    **each("duplicates", (), ({"tags": "vorpal"},)),
    **each("merge", ("rival", "secret"), ("secret", "rival"), ("lunch", "door", DRY)),
    **each("undoable", ()),
    **each("sources", (), ({"tags": "vorpal"},), ({"source": "frumious"},)),
    **each("set_privacy", ("secret", "P1"), ("secret", "P3"), ("secret", "P0")),
    **each("supersede", ("secret", "rival"), ("rival", "secret"), ("secret", {"undo": True})),
    **each("conflicts", (), ({"dismissed": True},)),
    **each("scan_conflicts", ()),
    **each("dismiss", ("secret",), ("rival", "secret"), ("rival",)),
    **each("confirm", ("secret",), ("rival", "secret"), ("rival",)),
    **each("compare", ([RIVAL, "Lunch is at noon."],)),
    **each(
        "hot_context",
        (),
        (PROMPT, {"explain": True}),
        ("qwibble", {"explain": True}),
        ({"files": ["qwibble"], "command": "qwibble", "explain": True},),
    ),
    **each("import_brief", ("me", "The door was painted.")),
    **each(
        "import_records",
        ([{"id": "secret", "text": GUESS}],),
        ([{"id": "secret", "text": RIVAL, "forgotten": True}],),
        ([{"text": "Frumious gate."}, {"text": "Gate.", "source_key": "qwibble#1"}], DRY),
    ),
    **each("bookmark", ("secret",)),
    **each("export_records", (), ({"include_sensitive": True},), ({"share": True},)),
    **each("project_of", (".",)),
    **each("check", (), ({"repair": True},)),
    **each("prune", (DRY,), ()),
    **{
        name: [lambda memory, name=name: getattr(memory, name)()]
        for name in "init projects project_name prune_if_due warm watched models close".split()
    },
    "status": [status_after_guesses],
    "in_a_hurry": [lambda memory: memory.in_a_hurry().list()],
    "at": [lambda memory: memory.at(".").list()],
    "backup": [lambda memory: memory.backup(memory.home.with_suffix(".zip"), force=True).notices],
    "restore": [lambda memory: memory.restore(memory.backup(memory.home.parent).path)],
    "export": [lambda memory: exported(memory, include_sensitive=True)],
    "handoff": [handed_off],
    "import_file": [lambda m: m.import_file(from_file(m, {"id": "secret", "text": RIVAL}))],
    "run_pruner": [pruned_once],
    "sync": [with_remotes(lambda memory: memory.sync())],
    "remotes": [with_remotes(lambda memory: memory.remotes())],
    "share": [
        with_remotes(lambda memory: memory.share("secret", remote="ours")),
        with_remotes(lambda memory: memory.share(tags="vorpal", remote="ours")),
    ],
    **each("add_remote", ("", "folder", "mine")),
    **each("set_remote", ("none", {"turns": True})),
    **each("remove_remote", ("none",)),
    **each("members", ("none",)),
    **each("grant", ("none", "role")),
    **each("revoke", ("none", "role")),
    **each("set_project", ({"inject": True},)),
    **each("link_project", ("",)),
    **each("merge_projects", ("none", "other")),
    **each("rename_project", ("none", "other")),
    **each("project_of_gone", ("/gone",)),
    **each("add_model", ("./nowhere",)),
    **each("use_model", ("default",)),
    **each("remove_model", ("./nowhere",)),
}
TOOL_CALLS = {
    "store": [
        {"text": "#keep_forever", "id": "secret"},
        {"text": "The door code is 33333.", "id": "guess"},
        {"text": "A new code.", "supersedes": "secret"},
    ],
    "recall": [{"query": PROMPT, "history": True}],
    "show": [{"id": "secret"}, {"id": "asked"}, {"id": "old"}],
    "list": [{}, {"tags": ["vorpal"]}],
    "used": [{"ids": ["secret"]}],
    "keep": [{"id": "secret", "undo": True}],
    "forget": [{"id": "secret"}],
    "supersede": [{"old": "secret", "new": "rival"}],
    "status": [{}],
    "import_brief": [{"source": "me", "brief": "The door was oiled."}],
    "hot_context": [{}, {"prompt": PROMPT}],
}


def calls():
    for name, probes in METHODS.items():
        yield from ((f"{name} {number}", probe) for number, probe in enumerate(probes))
    for name, listed in TOOL_CALLS.items():
        for given in listed:
            yield f"tool {name} {given}", lambda m, n=name, g=given: json.loads(tools.call(m, n, g))


def answer(memory, call):
    """All that a result or an error holds, less what differs between any two stores."""
    try:
        result = call(memory)
        plain = to_json(result)
        extras = {k: v for k, v in getattr(result, "__dict__", {}).items() if k[0] != "_"}
        told = json.dumps([plain, to_json(extras)])
    except VecmemError as error:
        told = json.dumps(error.to_json())
    for made in memory.list(history=True, all_projects=True):
        told = told.replace(made.id, "AUTO") if len(made.id) == 7 else told
    sizes = r'"(database|archive|freed_bytes)": \d+'  # random ids compress to different lengths
    return re.sub(sizes, "", told.replace(str(memory.home.parent), ""))


def secrets(memory):
    found = [m for m in memory.list(history=True, private=True) if m.privacy == "P0"]
    kept = ("id", "text", "edited_at", "title", "cues", "tags", "source", "superseded", "retired")
    return [[getattr(each, name) for name in kept] for each in found]


def test_every_method_and_tool_has_its_calls():
    public = [name for name, _ in inspect.getmembers(Vecmem, callable) if name[0] != "_"]
    assert sorted(METHODS) == sorted(public)
    assert sorted(TOOL_CALLS) == sorted(TOOLS)


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in (1, 2, 3))])
def test_no_call_tells_two_secrets_apart_or_harms_one(tmp_path, clock, seed):
    with ExitStack() as stack:
        twins = []
        for name, secret in (("right", str), ("wrong", other)):
            (tmp_path / name).mkdir()
            twins.append(stack.enter_context(Vecmem(tmp_path / name / "home", cwd=tmp_path / name)))
            fill(twins[-1], clock, secret)
        before, shuffled, leaks = secrets(twins[0]), list(calls()), {}
        assert len(before) == 5
        assert ids(each.older for each in twins[0].conflicts(private=True)) == ["secret"]
        random.Random(seed).shuffle(shuffled)
        for number, (name, call) in enumerate(shuffled):
            clock.advance(1 if number else 20)  # so that some are about to go cold
            right, wrong = (answer(memory, call) for memory in twins)
            if right != wrong or any(id in right for id in UNNAMED):
                leaks[name] = right, wrong
            assert secrets(twins[0]) == before, name
    assert leaks == {}


@pytest.mark.parametrize(
    "line",
    [
        "store Other. --id secret",
        "store Other. --supersedes secret",
        "forget secret",
        "forget secret --purge",
        "privacy secret P3",
        "supersede secret rival",
        "conflicts --dismiss secret rival",
    ],
)
def test_a_person_is_told_of_the_flag_that_a_change_needs(memory, cli, no_model, line):
    no_model()
    memory.store(GUESS, "secret", privacy="P0")
    memory.store(RIVAL, "rival", private=True)
    refused = cli(*line.split(), "--json")
    assert refused.json["error"] == "private"
    assert "--private" in refused.json["hint"]
    assert cli(*line.split(), "--private").code == 0


def test_a_note_made_p0_outlasts_its_file_and_never_comes_back_plain(memory, cli, no_model):
    no_model()
    (folder := memory.cwd / "notes").mkdir()
    (folder / "door.md").write_text(GUESS)
    cli("import", folder)
    (id,) = ids(memory.list())
    memory.set_privacy(id, "P0")
    (folder / "door.md").write_text(RIVAL)
    assert "--private" in cli("import", folder).err
    assert memory.show(id, private=True).text == GUESS
    cli("import", folder, "--private")
    shutil.move(folder / "door.md", folder / "gate.md")
    cli("import", folder)
    (folder / "gate.md").unlink()
    cli("import", folder)
    assert memory.list() == []
    assert [hit.text for hit in memory.recall("door code", private=True)] == [RIVAL]
