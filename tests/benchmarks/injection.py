"""What is injected, what it costs, and what captured chatter does to notes."""

from tests.benchmarks import datasets
from tests.benchmarks.harness import percent, store_of, table, warm_ms, with_vectors
from tests.benchmarks.quality import notes_scores
from vecmem_models.embedder import Embedder
from vecmem_models.locate import locate

COLUMNS = ("tasks reached", "tasks shown", "unrelated disturbed")


def prompts(name, style):
    return [query for query in datasets.agent_notes("queries", name) if query["style"] == style]


def scores(memory, name="agent-notes"):
    """The shares of tasks that reach and are shown their memory, and of unrelated prompts shown any."""
    tasks = [(memory.hot_context(q["query"]), set(q["expect"])) for q in prompts(name, "task")]
    return [
        percent(bool(expected & {*found.ids, *found.offered}) for found, expected in tasks),
        percent(bool(expected & set(found.ids)) for found, expected in tasks),
        percent(bool(memory.hot_context(q["query"]).ids) for q in prompts(name, "unrelated")),
    ]


def with_chatter(data):
    rows = []
    with store_of(datasets.agent_notes("memories")) as memory:
        for name, turns in (
            ("notes alone", []),
            ("with 5,000 LoCoMo turns", with_vectors(datasets.locomo_turns(data))[:5000]),
        ):
            memory.import_records(turns)
            top = notes_scores(
                lambda query, limit: [
                    hit.id for hit in memory.recall(query, limit, reinforce=False)
                ]
            )
            rows.append([name, *top[:2], *scores(memory)])
    table(
        "agent-notes among chatter",
        ("store", "top 1", "top 5", *COLUMNS),
        rows,
    )


def cost(data):
    embedder, rows = Embedder(locate("default")), []
    with store_of(datasets.natural(data, 10_000)) as memory:
        calls = {
            "embed": lambda prompt: embedder.embed([prompt], query=True),
            "inject": memory.hot_context,
        }
        for styles in (["task", "unrelated"], ["task"], ["unrelated"]):
            ms = warm_ms(
                calls, [q["query"] for style in styles for q in prompts("agent-notes", style)]
            )
            rows.append(
                [" and ".join(styles), ms["embed"], ms["inject"], ms["inject"] / ms["embed"]]
            )
    table(
        "A warm injection on 10,000 memories",
        ("prompts", "embedding ms", "injection ms", "ratio"),
        rows,
    )


def by_length(data):
    """The same issues, cut at two lengths."""
    _, related, unrelated = datasets.swe_contextbench(data)
    texts = [issue["text"] for issue in related + unrelated if len(issue["text"]) >= 4_000]
    with store_of(datasets.natural(data, 10_000)) as memory:
        calls = {n: lambda text, n=n: memory.hot_context(text[:n]) for n in (60, 4_000)}
        ms = warm_ms(calls, texts)
    table(
        f"A warm injection on 10,000 memories, for the start of {len(texts)} long issues",
        ("60 characters, ms", "4,000 characters, ms", "ratio"),
        [[ms[60], ms[4_000], ms[4_000] / ms[60]]],
    )


def run(options):
    rows = []
    for name in ("agent-notes", "studio-notes"):
        with store_of(datasets.agent_notes("memories", name)) as memory:
            rows.append([name, *scores(memory, name)])
    table(
        "Injection",
        ("set", *COLUMNS),
        rows,
    )
    if options.has("locomo") and options.has("longmemeval"):
        with_chatter(options.data)
        cost(options.data)
        if options.has("swe-contextbench"):
            by_length(options.data)
