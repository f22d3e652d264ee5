import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.conftest import EXECUTABLE, make_repository, spawn
from vecmem import __version__
from vecmem_cli import quick, spec, typer_app


def test_a_first_session_needs_no_init(tmp_path, monkeypatch):
    monkeypatch.delenv("VECMEM_HOME")
    assert spawn("store", "Staging listens on 8080.", "--id", "port") == (
        0,
        "Stored port (global)\n",
        "",
    )
    found = spawn("recall", "which", "port", "is", "staging", "on?")
    assert found.out.startswith("port | score")
    assert (tmp_path / "user/.vecmem/db.sqlite").exists()


def test_the_json_keys_that_programs_rely_on(cli):
    assert cli("store", "port", "--content", "Staging listens on 8080.", "--json").json.keys() >= {
        "ok",
        "id",
        "contradiction_warnings",
    }
    recalled = cli("--json", "recall", "staging port").json
    assert recalled["reinforced"] is True
    assert recalled["results"][0].keys() >= {
        "id",
        "project",
        "text",
        "score",
        "relevant",
        "tier",
        "retention",
    }
    assert (
        "cosine"
        in cli("recall", "staging", "--explain", "--no-reinforce", "--json").json["results"][0][
            "explanation"
        ]
    )
    shown = cli("show", "port", "--json").json
    assert (shown["text"], shown["tier"], shown["uses"]) == ("Staging listens on 8080.", "hot", 1)
    assert [each["id"] for each in cli("list", "--json").json["memories"]] == ["port"]
    status = cli("status", "--json").json
    assert (status["total"], status["tiers"]["hot"]) == (1, 1)
    assert status["vectors"] == {"hot": 1, "archived": 0, "pending": 0, "sealed": 0}


@pytest.mark.parametrize("as_json", [False, True])
def test_each_command_answers(cli, as_json):
    cli("store", "A note.", "--id", "a")
    for line in (
        "init", "used a", "keep a", "keep a --undo", "forget a", "list --forgotten", "forget a --undo", "show a",
        "list", "prune", "prune --dry-run", "check", "check --repair", "status", "export out.jsonl", "export",
        "import out.jsonl", "backup b.zip", "forget a --purge", "restore b.zip", "project link api", "project",
        "store Other. --id b", "supersede a b", "supersede a --undo", "conflicts --scan", "privacy b P1", "keep a",
        "hot-context", "import-brief --source x --brief y", "handoff Done. --ids a,b", "model list",
        "export logs --format markdown",
    ):  # fmt: skip
        ran = cli(*line.split(), *["--json"] * as_json)
        assert (ran.code, bool(ran.out)) == (0, True), line
        assert not as_json or ran.json["ok"] is True


@pytest.mark.parametrize(
    ("line", "code", "error"),
    [
        ("store x --importance 7", 1, "invalid_input"), ("store x --importance nan", 1, "invalid_input"),
        ("show nope", 1, "not_found"), ("import nope.jsonl", 1, "import_failed"), ("restore nope.zip", 1, "not_found"),
        ("export no/such/folder.jsonl", 1, "not_found"), ("status --home /dev/null/x", 1, "io_error"),
        ("store", 2, "usage"), ("store x --importance high", 2, "usage"), ("store --typo", 2, "usage"),
        ("store x --global --project a", 2, "usage"), ("recall", 2, "usage"), ("recall x --limt 3", 2, "usage"),
        ("frobnicate", 2, "usage"), ("forget a --purge --undo", 2, "usage"),
    ],
)  # fmt: skip
def test_a_failure_has_a_code_a_message_and_no_traceback(cli, line, code, error):
    failed = cli(*line.split(), "--json")
    assert (failed.code, failed.json["ok"], failed.json["error"]) == (code, False, error)
    assert failed.json.keys() >= {"message", "hint"}
    plain = cli(*line.split())
    assert (plain.code, "error: " in plain.err) == (code, True)


def test_text_may_start_with_a_dash_or_come_from_stdin(cli):
    cli("store", "--force is banned on main", "--id", "force")
    cli("store", "-", "--id", "piped", stdin="배포는\r\n금요일\r\n".encode("utf-16"))
    assert cli("recall", "--force", "--json").json["results"][0]["id"] == "force"
    assert cli("show", "piped", "--json").json["text"] == "배포는\n금요일"
    assert cli("store", "-", "--json", stdin=b"x" * 5_000_000).json["error"] == "too_large"


def test_an_import_with_bad_lines_exits_1_and_names_each(cli):
    Path("in.jsonl").write_text('{"text": "good"}\nnot json\n{"text": ""}\n')
    ran = cli("import", "in.jsonl")
    assert (ran.code, "line 2" in ran.err, "line 3" in ran.err, "Imported 1 memory" in ran.out) == (
        1,
        True,
        True,
        True,
    )
    again = cli("import", "-", "--json", stdin=Path("in.jsonl").read_bytes()).json
    assert (again["ok"], again["imported"], again["skipped"], len(again["errors"])) == (
        False,
        0,
        1,
        2,
    )


def test_scope_flags(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(make_repository(tmp_path / "api"))
    for id, *flags in (["here"], ["everywhere", "--global"], ["there", "--project", "web"]):
        cli("store", "A note.", "--id", id, *flags)

    def listed(*flags):
        return [
            each["id"] for each in cli("list", "--sort", "id", "--json", *flags).json["memories"]
        ]

    assert listed() == ["everywhere", "here"]
    assert listed("--global") == ["everywhere"]
    assert listed("--project", "web") == ["there"]
    assert listed("--project", "web", "--global") == ["everywhere", "there"]
    assert len(listed("--all-projects")) == 3


def test_a_closed_pipe_is_no_error(notes):
    done = subprocess.run(
        f"{EXECUTABLE} export --vectors | head -n 1", shell=True, capture_output=True
    )
    assert (json.loads(done.stdout)["id"], done.stderr) == ("pg-version", b"")


@pytest.mark.parametrize("command", spec.COMMANDS)
def test_each_command_has_help_with_an_example(cli, command):
    ran = cli(*command.split(), "--help")
    assert (
        ran.code,
        "Examples:" in ran.out,
        f"vecmem {command}" in ran.out.split("Examples:")[1],
    ) == (0, True, True)


def test_shell_completion(monkeypatch):
    monkeypatch.setenv("_VECMEM_COMPLETE", "complete_bash")
    for words, expected in (("vecmem rec", "recall"), ("vecmem store x --kind pro", "procedural")):
        monkeypatch.setenv("COMP_WORDS", words)
        monkeypatch.setenv("COMP_CWORD", str(words.count(" ")))
        assert expected in spawn().out.split()


def test_the_quick_parser_agrees_with_typer():
    seen = []
    through_typer = typer_app.typer.main.get_command(
        typer_app.build(lambda _, values: seen.append(values))
    )

    @settings(max_examples=300)
    @given(st.sampled_from(sorted(spec.COMMANDS)), st.data())
    def agree(command, data):
        declared = spec.parameters(spec.load(command))
        flags = [flag for parameter in declared for flag in parameter.flags]
        word = st.sampled_from([*flags, *(f"{flag}=2" for flag in flags)]) | st.sampled_from(
            ["1", "a b", "", "-", "--"]
        )
        words = data.draw(st.lists(word, max_size=5))
        if (values := quick.parse(words, declared)) is not None:
            through_typer.main([*command.split(), *words], standalone_mode=False)
            assert seen.pop() == values

    agree()


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("list", "numpy onnxruntime pyarrow rich typer"),
        ("status --json", "numpy onnxruntime pyarrow rich typer"),
        ("recall backups --json", "pyarrow rich typer huggingface_hub.utils dateutil cryptography"),
        ("store Backups --json", "chardet huggingface_hub.utils"),
    ],
)
def test_commands_import_only_what_they_use(notes, line, unwanted):
    code = f"import sys; from vecmem_cli.main import run; run({line.split()}); print(*sys.modules, file=sys.stderr)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stderr.split()
    assert not set(unwanted.split()) & set(loaded)


@pytest.mark.parametrize("line", ["--version", "--version store x", "--home elsewhere --version"])
def test_version_is_printed_and_nothing_is_run(cli, home, line):
    assert cli(*line.split()) == (0, f"vecmem {__version__}\n", "")
    assert not home.exists()
