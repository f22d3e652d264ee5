"""Print each dependency pinned to the oldest release that pyproject.toml allows, for test-floors."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))[
    "project"
]
for requirement in (
    *project["dependencies"],
    *project["optional-dependencies"].get("postgres", ()),
):
    print(re.sub(r"(\[\w+\])?>=([\d.]+).*", r"==\2", requirement))
