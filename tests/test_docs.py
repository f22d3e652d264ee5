import re
from pathlib import Path

import pytest

from vecmem import Vecmem
from vecmem_cli import spec

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_every_command_and_method_is_documented():
    commands, library = (
        (ROOT / "docs" / name).read_text() for name in ("commands.md", "library.md")
    )
    assert [name for name in spec.COMMANDS if f"`{name}" not in commands] == []
    methods = [name for name in dir(Vecmem) if name[0] != "_" and callable(getattr(Vecmem, name))]
    assert [name for name in methods if not re.search(rf"[`.]{name}\b", library)] == []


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
