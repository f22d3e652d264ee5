"""The files that Cline reads by itself."""

from __future__ import annotations

import os

from vecmem_adapters.hosts.instructions import markdown_under, present, read


def loaded(folder: str, root: str | None) -> list[str]:
    """A rule with front matter may be only for some paths."""
    rules = markdown_under(os.path.join(folder, ".clinerules"))
    always = [path for path in rules if os.path.dirname(path).endswith(".clinerules")]
    return present([folder], [".clinerules"]) + [p for p in always if not read(p).startswith("---")]
