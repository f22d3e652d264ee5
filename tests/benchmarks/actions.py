"""The notes that an agent's actions bring, the fixes that its errors find, and the hook's cost."""

import json
import subprocess
import sys
from pathlib import Path

from tests.benchmarks import datasets
from tests.benchmarks.harness import COMMAND, percent, process_costs, scratch_store, table
from vecmem.text.failures import errors_in

# The rules were first written from these alone, and then revised with the others in view.
FIRST_SEEN = ("agent-swarm", "cipher-box", "code-insights", "monodreams")


def _answers(folder):
    """Each action, with the ids that it is shown."""
    notes, actions = (
        datasets.read_lines(folder / f"{name}.jsonl") for name in ("memories", "actions")
    )
    for project in sorted({action["project"] for action in actions}):
        with scratch_store() as memory:
            records = [
                {name: note[name] for name in ("id", "text", "source")}
                for note in notes
                if note["project"] == project
            ]
            assert memory.import_records(records, embed=False).ok
            for action in (action for action in actions if action["project"] == project):
                found = memory.hot_context(
                    files=[action["path"]] if "path" in action else [],
                    command=action.get("command"),
                    failure=action.get("output"),
                )
                yield action, found.ids


def _measures(answers):
    fitting = [(set(action["useful"] + action["related"]), ids) for action, ids in answers]
    return [
        len(answers),
        percent(
            bool(set(ids) & set(action["useful"])) for action, ids in answers if action["useful"]
        ),
        percent(id in wanted for wanted, ids in fitting for id in ids),
        percent(bool(ids) for wanted, ids in fitting if not wanted),
    ]


def real_notes(folder):
    answers = list(_answers(folder))
    parts = {
        "all projects": answers,
        "the first four": [each for each in answers if each[0]["project"] in FIRST_SEEN],
        "the other three": [each for each in answers if each[0]["project"] not in FIRST_SEEN],
    }
    table(
        "Actions in real-notes",
        ("projects", "actions", "get a useful note", "on subject", "disturbed"),
        [[name, *_measures(part)] for name, part in parts.items()],
    )


def earlier_fixes(data):
    """An issue that shows an exception stands for a failed command's output."""
    turns, later, unrelated = datasets.swe_contextbench(data)
    first = [turn for turn in turns if turn["id"] == f"{turn['thread']}/0"]
    cases = {
        "the same error again": [(turn["text"], [turn["thread"]]) for turn in first],
        "later issues": [(issue["text"], issue["gold"]) for issue in later],
        "other repositories' issues": [(issue["text"], []) for issue in unrelated],
    }
    rows = []
    with scratch_store() as memory:
        memory.import_records(turns, embed=False)
        for name, issues in cases.items():
            failures = [
                (text, gold) for text, gold in issues if "Error: " in text and errors_in(text)
            ]
            found = [
                id.partition("/")[0] in gold
                for text, gold in failures
                for id in memory.hot_context(failure=text).ids
            ]
            rows.append([name, len(failures), found.count(True), found.count(False)])
    table(
        "Errors in swe-contextbench",
        ("failures", "count", "shown the linked conversation", "shown another"),
        rows,
    )


def hook_cost():
    notes = datasets.agent_notes("memories")
    records = [
        {"text": f"{notes[n % len(notes)]['text']} Never edit `src/part{n}/index.ts` by hand."}
        for n in range(10_000)
    ]
    python = Path(COMMAND).with_name("python")  # VECMEM_COMMAND may be in another environment
    bare = [python if python.exists() else sys.executable, "-c", "pass"]
    calls = {
        "reading a file": ("Read", {"file_path": "src/billing/invoice.ts"}, None),
        "running a command": ("Bash", {"command": "cd web && CI=1 pnpm bundle | tail -5"}, None),
        "a failure": ("Bash", {"command": "pnpm bundle"}, "Error: Cannot find module 'left-pad'"),
        "a file whose note was shown": ("Read", {"file_path": "src/part7/index.ts"}, None),
    }
    rows = []
    with scratch_store() as memory:
        subprocess.run(["git", "init", "-q", memory.cwd], check=True)
        assert memory.import_records(records, embed=False).imported == len(records)
        assert memory.hot_context(files=["src/part7/index.ts"], session="one").ids
        memory.close()
        hook = [COMMAND, "hook", "claude", "--home", memory.home]
        for name, (tool, arguments, error) in calls.items():
            event = "PostToolUseFailure" if error else "PostToolUse"
            payload = {"hook_event_name": event, "session_id": "one", "cwd": str(memory.cwd)}
            stdin = json.dumps(
                payload | {"tool_name": tool, "tool_input": arguments, "error": error}
            )
            assert not subprocess.check_output(hook, input=stdin.encode())
            costs = process_costs({"bare": bare, "hook": hook}, rounds=41, stdin=stdin.encode())
            rows.append(
                [name, costs["hook"].ms, costs["bare"].ms, costs["hook"].ms / costs["bare"].ms]
            )
        assert not (memory.home / "hooks.log").exists()
    table(
        "A whole action hook with nothing to say, on 10,000 notes",
        ("after", "ms", "python -c pass, ms", "ratio"),
        rows,
    )


def run(options):
    if options.has("real-notes"):
        real_notes(options.data / "real-notes")
    if options.has("swe-contextbench"):
        earlier_fixes(options.data)
    hook_cost()
