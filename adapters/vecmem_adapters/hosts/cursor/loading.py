"""The files that Cursor reads by itself."""

from __future__ import annotations

import os
import re

from vecmem_adapters.hosts.instructions import markdown_under, present, read

_ALWAYS = r"---\s*\n(?:(?!---).*\n)*?alwaysApply\s*:\s*true\b"


def loaded(folder: str, root: str | None) -> list[str]:
    rules = markdown_under(os.path.join(folder, ".cursor", "rules"), ".mdc")
    always = [path for path in rules if re.match(_ALWAYS, read(path))]
    return present([folder], ("AGENTS.md", ".cursorrules")) + always
