"""What archiving costs: LoCoMo with a random 90% of the turns in Parquet."""

import random
from datetime import UTC, datetime, timedelta

from tests.benchmarks import datasets
from tests.benchmarks.harness import percent, scratch_store, table, with_vectors


def shares_found(memory, conversation, **options):
    return [
        len(evidence & {hit.id for hit in memory.recall(question, 10, reinforce=False, **options)})
        / len(evidence)
        for question, evidence in conversation.questions
    ]


def run(options):
    if not options.has("locomo"):
        return
    rng, long_ago = random.Random(1), (datetime.now(UTC) - timedelta(400)).isoformat()
    found = {}
    for conversation in datasets.locomo(options.data):
        records = with_vectors(conversation.records)
        cold = set(rng.sample(range(len(records)), round(0.9 * len(records))))

        def measure(name, memory, conversation=conversation, **options):
            found.setdefault(name, []).extend(shares_found(memory, conversation, **options))

        with scratch_store() as memory:
            memory.import_records(records)
            measure("all new", memory)
        with scratch_store() as memory:
            memory.import_records(
                r | {"entered_at": long_ago} if n in cold else r for n, r in enumerate(records)
            )
            measure("90% cold, not yet pruned", memory)
            assert memory.prune().archived == len(cold)
            measure("90% archived", memory)
            measure("90% archived, --deep", memory, deep=True)
    rows = [[name, f"{percent(shares):.2f}"] for name, shares in found.items()]
    table("LoCoMo, all ten conversations", ("store", "turn recall@10"), rows)
