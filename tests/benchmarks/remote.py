"""`recall --remote` over 1,000,000 notes under row-level security, beside a local recall on 100,000.

It needs what `make test-postgres` needs, 10 GB of memory, and about an hour of one core.
"""

import os
from contextlib import closing, contextmanager
from functools import partial
from unittest import mock

from tests.benchmarks import million, scale
from tests.benchmarks.harness import percent, scratch_store, table, warm_ms
from tests.postgres.hub import PostgresHub
from tests.postgres.server import running
from vecmem.sync.postgres import ranking, search

NOTES, LOCAL = 1_000_000, 100_000
READABLE = (90, 10, 1)  # of the hundred projects
SERVER = {"shared_buffers": "4GB", "maintenance_work_mem": "3GB", "max_wal_size": "4GB"}


def fill(hub, data):
    hub.set_up()
    with hub.superuser() as sql:
        sql.execute("SET session_replication_role = replica; SET work_mem = '1500MB'")
        sql.execute("DELETE FROM vecmem.projects; DELETE FROM vecmem.members")
        sql.execute("SELECT vecmem.switch_model(%s, 'default', 384)", [million.model(data)])
        million.load_passages(sql, data, NOTES)
        million.load_the_rest(sql, data, NOTES)


def add_reader(hub, memory, projects):
    """Gives the name of a remote whose role is an ordinary reader of that many projects."""
    name = f"reads_{projects}"
    granted = "INSERT INTO vecmem.members SELECT generate_series(1, %s), %s::regrole, 'reader'"
    hub.as_superuser(granted, [projects, hub.role(name)])
    memory.add_remote(name, hub.location(name), "mine")
    return name


def times(memory, remote, queries):
    """Milliseconds: here, there, and there on a connection of its own, as a command has."""
    there = partial(memory.recall, limit=10, remote=remote)

    def connecting(query):
        memory._untouched.lingering.close()
        there(query)

    calls = {"here": partial(memory.recall, limit=10, reinforce=False), "there": there}
    return list(warm_ms(calls | {"connecting": connecting}, queries, rounds=1).values())


@contextmanager
def without_shortcuts():
    """Compare every vector, read every posting, and score ten times as many candidates in full."""
    every = dict.fromkeys(("POSTINGS", "POSTINGS_OF_A_TERM"), 10**8)
    deeper = {"POOL": 30_000, "BY_MEANING": 1_000, "BY_WORDS": 1_000}
    with (
        mock.patch.object(search, "EXACT_UP_TO", NOTES),
        mock.patch.multiple(ranking, **every, **deeper),
    ):
        yield


def first_tens(memory, remote, query):
    """The hits, and the passages that are nearest by meaning alone."""
    by_meaning, nearest = search.Search.by_meaning, []

    def watched(self, count):
        nearest.extend(by_meaning(self, count))
        return list(nearest)

    with mock.patch.object(search.Search, "by_meaning", watched):
        hits = memory.recall(query, 10, remote=remote)
    nearest.sort(key=lambda found: -found.cosine)
    return {hit.id for hit in hits}, {found.chunk for found in nearest[:10]}


def kept_of_exact(memory, remote, queries):
    usual = [first_tens(memory, remote, query) for query in queries]
    with without_shortcuts():
        exact = [first_tens(memory, remote, query) for query in queries]
    pairs = list(zip(usual, exact, strict=True))
    return [
        percent(len(found[n] & best[n]) / len(best[n]) for found, best in pairs) for n in (0, 1)
    ]


def run(options):
    if not (options.has("locomo") and options.has("longmemeval")):
        return
    queries, rows = scale.questions(options.data)[1::2], []  # the others chose the constants
    with (
        running(**SERVER) as superuser,
        scratch_store() as memory,
        closing(PostgresHub(superuser, memory.cwd)) as hub,
        mock.patch.dict(os.environ, PGPASSFILE=str(hub.passfile)),
    ):
        fill(hub, options.data)
        assert memory.import_records(scale.records(options.data, 0, LOCAL)).ok
        for projects in READABLE:
            remote = add_reader(hub, memory, projects)
            here, there, connecting = times(memory, remote, queries)
            kept = kept_of_exact(memory, remote, queries)
            rows.append([projects, here, there, there / here, connecting / here, *kept])
    header = (
        "projects readable",
        "local ms",
        "remote ms",
        "ratio",
        "on a new connection",
        "exact top 10 kept",
        "by meaning alone",
    )
    table(f"recall --remote over {NOTES:,} notes, and local over {LOCAL:,}", header, rows)
