import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests import command_reference
from vecmem import Vecmem

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]


def test_the_command_reference_is_up_to_date():
    written = command_reference.PAGE.read_text("utf-8")
    assert written == command_reference.render(), "docs/commands.md is stale: run `make reference`"


def test_help_text_is_not_taken_for_markup_in_the_reference():
    shown = command_reference.prose("Drop <private> spans, a|b and *.md; see --dry-run or `a --b`.")
    assert shown == r"Drop \<private> spans, a\|b and \*.md; see `--dry-run` or `a --b`."


def test_every_method_is_documented():
    library = (ROOT / "docs/library.md").read_text()
    methods = [name for name in dir(Vecmem) if name[0] != "_" and callable(getattr(Vecmem, name))]
    assert [name for name in methods if not re.search(rf"[`.]{name}\b", library)] == []


@pytest.mark.parametrize("package", ["vecmem", "adapters/vecmem_adapters"])
def test_the_architecture_page_has_a_row_for_every_folder(package):
    page = (ROOT / "docs/architecture.md").read_text()
    folders = [path.parent.name for path in (ROOT / package).glob("*/__init__.py")]
    assert [name for name in folders if f"| `{name}/` |" not in page] == []


def apply_diff(path, diff):
    """Hunks have no line numbers, so each must fit in exactly one spot."""
    text = path.read_text("utf-8")
    for hunk in diff.split("@@\n"):
        lines = hunk.splitlines(keepends=True)
        old = "".join(line[1:] for line in lines if not line.startswith("+"))
        new = "".join(line[1:] for line in lines if not line.startswith("-"))
        assert text.count(old) == 1, f"CONTRIBUTING.md expects this once in {path.name}:\n{old}"
        text = text.replace(old, new)
    path.write_text(text, "utf-8")


def follow_the_contributing_guide(copy):
    """Apply its examples to a copy of the project, and return the test files that they add."""
    for folder in ("vecmem", "cli", "adapters", "models", "tests"):
        shutil.copytree(ROOT / folder, copy / folder)
    shutil.copy(ROOT / "pyproject.toml", copy)
    guide, tests = (ROOT / "CONTRIBUTING.md").read_text("utf-8"), []
    for language, name, body in re.findall(
        r"```(python|diff)\n# (\S+)\n(.*?)```", guide, re.DOTALL
    ):
        path = copy / name
        if language == "diff":
            apply_diff(path, body)
            continue
        path.parent.mkdir(exist_ok=True)
        path.write_text(body, "utf-8")
        if name.startswith("tests/"):
            tests.append(name)
    return tests


def test_the_contributing_examples_work(tmp_path):
    copy = tmp_path / "copy"
    tests = follow_the_contributing_guide(copy)
    assert len(tests) == 3
    # Ahead of the installed packages, which are the originals.
    roots = os.pathsep.join(str(copy / folder) for folder in (".", "cli", "adapters", "models"))
    ran = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", f"--basetemp={tmp_path / 'inner'}", *tests],
        cwd=copy,
        env=os.environ | {"PYTHONPATH": roots},
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr


def test_the_library_example_runs(home):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.DOTALL)[
        1
    ]
    assert "assert" in example
    exec(example, {"home": home})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for target, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((?!http)([^)]+)\)", prose)
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
        ]


def test_each_promise_names_a_test_that_exists():
    named = re.findall(
        r"`([\w/]+/test_\w+\.py)(?:::(\w+))?`", (ROOT / "docs/promises.md").read_text()
    )
    assert len(named) > 25
    for file, test in named:
        assert f"def {test or 'test_'}" in (ROOT / "tests" / file).read_text(), (file, test)
