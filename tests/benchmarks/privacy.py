"""What encrypted memories add to a warm recall."""

import os
from functools import partial
from unittest import mock

from tests.benchmarks import datasets
from tests.benchmarks.harness import scratch_store, store_of, table, warm_ms, with_vectors


def run(options):
    if not (options.has("locomo") and options.has("longmemeval")):
        return
    records = datasets.natural(options.data, 10_000)
    queries = [query["query"] for query in datasets.agent_notes("queries")[::4]]
    queries += [question for question, _ in datasets.locomo(options.data)[0].questions[::3]]
    with (
        mock.patch.dict(os.environ, VECMEM_KEY=os.urandom(32).hex()),
        store_of(records) as plain,
        scratch_store() as mixed,
    ):
        mixed.import_records(
            r | {"privacy": "P1"} if n % 10 == 0 else r for n, r in enumerate(with_vectors(records))
        )
        assert mixed.status().vectors["sealed"] == 1000
        stores = {"none encrypted": plain, "1,000 encrypted": mixed}
        ms = warm_ms(
            {name: partial(memory.recall, reinforce=False) for name, memory in stores.items()},
            queries,
        )
    rows = [[name, taken, taken / ms["none encrypted"]] for name, taken in ms.items()]
    table("A warm recall on 10,000 memories", ("store", "ms", "ratio"), rows)
