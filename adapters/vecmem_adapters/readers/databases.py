"""Hand another program's SQLite file to the reader of its tables."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing

from vecmem.core.errors import VecmemError, invalid
from vecmem.formats.items import Item
from vecmem_adapters.readers import transcripts
from vecmem_adapters.readers.programs import claude_mem, forgetforge, mem0
from vecmem_adapters.readers.reading import Reading, Source
from vecmem_adapters.readers.sqlite import DatabaseError, open_database


def read_database(
    reading: Reading, source: Source, *, since: float = 0, session: str | None = None
) -> Iterator[Item]:
    """`since` and `session` narrow down a host's history."""
    if source.content is not None:
        raise invalid("a database cannot be read from a pipe", "give its path")
    try:
        with closing(open_database(source.path)) as db:
            if program := next((p for p in (forgetforge, claude_mem, mem0) if p.holds(db)), None):
                yield from program.read(reading, source, db)
            elif history := transcripts.history_in(db):
                yield from transcripts.read_history(reading, source, db, history, since, session)
            else:
                raise VecmemError(
                    "unsupported",
                    "this database is no agent's history, nor the store of claude-mem, mem0 or ForgetForge",
                    "for another vecmem store, import what `vecmem export` writes",
                )
    except (DatabaseError, UnicodeDecodeError) as error:
        raise VecmemError("io_error", f"the database cannot be read: {error}") from None
