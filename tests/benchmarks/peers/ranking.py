"""How well one system ranks, in each of its modes. Nothing here is timed."""

import tempfile

from tests.benchmarks import quality
from tests.benchmarks.peers.systems import as_given
from tests.benchmarks.peers.workers import copy_home, make_home, worker


def _filled(system, records, scratch):
    """A home that holds the records, and the record's id for each of the system's own keys."""
    home = make_home(system, scratch)
    with worker(system, system.modes[0], home) as call:
        ids = {call("add", record): record["id"] for record in as_given(system, records)}
    assert len(ids) == len(records), f"{system.name} kept {len(ids)} of {len(records)} records"
    return home, ids


def _rows(system, mode, store, home, ids):
    with worker(system, mode, copy_home(home)) as call:

        def search(query, limit):
            # A hit that is no record, such as a fact that the system derived, takes no place.
            keys = call("search", query, limit)
            return list(dict.fromkeys(ids[key] for key in keys if key in ids))[:limit]

        return list(store.rows(search))


def scores(system, benchmark):
    """For each mode, the set's columns."""
    rows = {mode: [] for mode in system.modes}
    for store in benchmark.stores:
        with tempfile.TemporaryDirectory() as scratch:
            filled = _filled(system, store.records, scratch)
            for mode in system.modes:
                rows[mode].append(_rows(system, mode, store, *filled))
    return {
        mode.name: dict(zip(benchmark.columns, quality.means(found), strict=True))
        for mode, found in rows.items()
    }
