"""Draw the manual's pictures from what the real program puts on a terminal."""

import asyncio
import io
import os
import re
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from rich.console import Console
from rich.segment import Segment, Segments
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from tests.benchmarks import datasets
from tests.benchmarks.harness import scratch_store
from tests.browsing import browsing
from tests.terminal import on_terminal

NOW = datetime(2026, 3, 2, 12, tzinfo=UTC)
PALETTE = "1b1f27 e06c75 98c379 e5c07b 61afef c678dd 56b6c2 d7dae0 5c6370"
QUERIES = (
    ("will LISTEN work over our pooled connections?", "2"),
    ("how long do we retain DB snapshots?", "1"),
)
RUNBOOK = """# Restoring the database

1. Stop the workers: `make workers-stop`.
2. Restore the newest backup into a **new** database.
3. Point PgBouncer at it, and start the workers."""


def set_clock(days_ago):
    os.environ["VECMEM_NOW"] = (NOW - timedelta(days_ago)).isoformat()


def fill(memory):
    memory.link_project("shop")
    set_clock(40)
    memory.import_records(
        note | {"created_at": NOW - timedelta(3 + n * 7 % 50)}
        for n, note in enumerate(datasets.agent_notes("memories"))
        if note["text"].isascii()  # a picture cannot count on fonts for other scripts
    )
    memory.store(RUNBOOK.partition("\n3.")[0], "restore", kind="procedural", cues=["data loss"])
    set_clock(20)
    memory.store(RUNBOOK, "restore")
    memory.used("restore")
    set_clock(0)
    memory.keep("db-backups")


def draw_recall(memory, console):
    for query, limit in QUERIES:
        words = ("recall", query, "--limit", limit, "--no-reinforce", "--project", "shop")
        typed = f'vecmem recall "{query}" --limit {limit}'
        console.print(Text.assemble(("$ ", "dim"), (typed, "bold")))
        console.print(Text.from_ansi(on_terminal(*words, VECMEM_HOME=str(memory.home))))


def draw_browse(memory, console):
    async def screen():
        async with browsing(memory, (console.width, 33)) as user:
            await user.press("slash")
            await user.type("database backups")
            await user.press("enter", *"j" * user.listed.index("restore"))
            return user.strips

    for strip in asyncio.run(screen()):
        console.print(Segments([*strip, Segment.line()]))


def save(memory, name, draw, width):
    colours = [tuple(bytes.fromhex(colour)) for colour in PALETTE.split()]
    theme = TerminalTheme(colours[0], colours[7], colours[:8], [colours[8], *colours[1:8]])
    console = Console(record=True, width=width, file=io.StringIO())
    draw(memory, console)
    svg = console.export_svg(title=f"vecmem {name}", theme=theme, unique_id=name)
    svg = re.sub(r"@font-face \{.*?\}\s*", "", svg, flags=re.DOTALL)  # the picture fetches nothing
    svg = svg.replace("Fira Code, monospace", "DejaVu Sans Mono, Menlo, Consolas, monospace")
    Path(sys.argv[1], f"{name}.svg").write_text(svg)


os.environ["TZ"] = "UTC"
time.tzset()
with scratch_store() as store:
    fill(store)
    save(store, "recall", draw_recall, 80)
    save(store, "browse", draw_browse, 120)
