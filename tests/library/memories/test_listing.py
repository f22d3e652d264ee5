from contextlib import closing

import pytest

from vecmem.store import memories
from vecmem.store.database import connect
from vecmem.store.scope import Scope


def with_steps(sql, *arguments):
    """The keys, and how many hundred instructions SQLite ran for them."""
    steps = []
    sql.set_progress_handler(lambda: bool(steps.append(1)), 100)
    return memories.keys_in(sql, *arguments), len(steps)


@pytest.mark.parametrize("order", ["newest", "oldest"])
def test_the_first_few_are_listed_without_reading_the_rest(memory, home, order):
    records = (
        {"text": f"Note {n}.", "project": "ab"[n % 2], "created_at": f"2026-01-0{n % 3 + 1}"}
        | ({"thread": f"t{n % 7}"} if n % 5 else {})
        for n in range(600)
    )
    memory.import_records(records, embed=False)
    with closing(connect(home / "db.sqlite")) as sql:
        for projects in (None, (1,), (0, 1, 2)):
            every, whole_cost = with_steps(sql, Scope(projects), order)
            first, cost = with_steps(sql, Scope(projects), order, 5)
            assert first == every[:5]
            assert cost < whole_cost / 10
