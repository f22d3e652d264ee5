"""What the lint found."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vecmem.text.safe import one_line
from vecmem_cli.screen import Screen
from vecmem_cli.views.words import counted

if TYPE_CHECKING:
    from vecmem_adapters.claude_memory.findings import Linted


def linted(screen: Screen, found: Linted) -> None:
    if not found.files and not found.findings:
        screen.line(f"No Markdown files in {found.folder}.")
    elif not found.findings:
        screen.line(
            ("No findings", "green"), f" in {counted(found.files, 'file')} of {found.folder}."
        )
    for finding in found.findings:
        screen.line(
            (f"{one_line(finding.file)}:{finding.line}", "bold cyan"),
            ": ",
            (finding.kind, "yellow"),
            f": {finding.message}",
            hang=2,
        )
        screen.line((f"→ {finding.suggestion}", "dim"), indent=2, hang=2)
        screen.gap()
