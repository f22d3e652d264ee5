"""Draw the README's picture from the real command's output on a terminal."""

import io
import re
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

from tests.benchmarks import datasets
from tests.benchmarks.harness import scratch_store
from tests.terminal import on_terminal

QUERIES = (
    ("will LISTEN work over our pooled connections?", "2"),
    ("how long do we retain DB snapshots?", "1"),
)

console = Console(record=True, width=80, file=io.StringIO())
with scratch_store() as memory:
    now, notes = datetime.now(UTC), datasets.agent_notes("memories")
    memory.import_records(
        note | {"created_at": now - timedelta(3 + n * 7 % 50)} for n, note in enumerate(notes)
    )
    for query, limit in QUERIES:
        console.print(
            Text.assemble(("$ ", "dim"), (f'vecmem recall "{query}" --limit {limit}', "bold"))
        )
        output = on_terminal("recall", query, "--limit", limit, VECMEM_HOME=str(memory.home))
        console.print(Text.from_ansi(output))
svg = console.export_svg(title="vecmem", theme=MONOKAI, unique_id="recall")
svg = re.sub(r"@font-face \{.*?\}\s*", "", svg, flags=re.DOTALL)  # the picture fetches nothing
Path(sys.argv[1]).write_text(
    svg.replace("Fira Code, monospace", "DejaVu Sans Mono, Menlo, Consolas, monospace")
)
