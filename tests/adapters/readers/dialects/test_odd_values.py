"""A host's next release may put anything anywhere. That costs a turn at most, and never the import."""

import json
import random
from contextlib import closing

import apsw
import pytest

from tests.adapters import histories
from tests.adapters.readers.dialects import test_forks as forks
from vecmem_adapters.readers.paths import read_paths
from vecmem_adapters.readers.reading import Reading

ODD = [
    None,
    True,
    -1,
    1e308,
    "",
    "/",
    "../**/\0",
    "\ud800",
    "x" * 500,
    [],
    [[]],
    [{}],
    {},
    {"a": []},
]
WRITERS = {
    kind.__name__: lambda api, kind=kind: kind(api).add("a b", "c") for kind in histories.ALL
}
WRITERS |= {
    f"{forked.__name__} fork": lambda api, forked=forked: forked(api)[1]
    for forked in (
        forks.claude_marked,
        forks.codex,
        forks.pi,
        forks.qwen,
        forks.openclaw,
        forks.opencode,
        forks.hermes,
    )
}


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def spoilt(value, chance):
    for parent, key in list(places(value)):
        if chance.random() < 0.06:
            parent[key] = chance.choice(ODD)
    return value


def spoil_cell(cell, chance):
    if chance.random() < 0.05:
        return chance.choice([None, -1, 1e308, "", "/", b"\xff"])
    is_json = isinstance(cell, str | bytes) and cell[:1] in ("{", b"{")
    return json.dumps(spoilt(json.loads(cell), chance)) if is_json else cell


def spoil_database(path, chance):
    with closing(apsw.Connection(str(path))) as db, db:
        tables = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        for (table,) in db.execute(tables).fetchall():
            rows = db.execute(f"SELECT * FROM {table}").fetchall()
            db.execute(
                f"ALTER TABLE {table} RENAME TO old; CREATE TABLE {table} AS SELECT * FROM old WHERE 0; DROP TABLE old"
            )
            for row in rows:
                cells = [spoil_cell(cell, chance) for cell in row]
                db.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", cells)


@pytest.mark.slow
@pytest.mark.parametrize("writer", WRITERS)
def test_odd_values_cause_no_crash(memory, api, writer):
    path, chance = WRITERS[writer](api), random.Random(writer)
    original = path.read_bytes()
    for _ in range(25):
        path.write_bytes(original)
        if path.suffix == ".jsonl":
            lines = [spoilt(json.loads(line), chance) for line in original.splitlines()]
            path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
        elif path.suffix == ".json":
            path.write_text(json.dumps(spoilt(json.loads(original), chance)))
        else:
            spoil_database(path, chance)
        result = memory.import_records(
            read_paths(Reading(memory), [path]), embed=False, dry_run=True
        )
        assert "internal" not in [problem.error for problem in result.errors]
