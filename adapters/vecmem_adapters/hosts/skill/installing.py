"""The one skill that every host gets."""

from __future__ import annotations

from pathlib import Path

from vecmem_adapters.install.edits import Edit, own_file
from vecmem_adapters.machine import launch

SOURCE = Path(__file__).with_name("SKILL.md")


def edit(skills: Path, home: Path) -> Edit:
    """The skill in a host's skills folder, with a last line on how to reach this installation."""
    command = launch.to_type([*launch.executable(), "--home", str(home)])
    text = f"{SOURCE.read_text('utf-8')}\nOn this machine, write `vecmem` as `{command}`.\n"
    return own_file(skills / "vecmem/SKILL.md", "skill", text)
