"""Recall quality on LoCoMo and agent-notes, beside cosine alone and bm25 alone."""

from contextlib import contextmanager

import apsw
import numpy as np

from tests.benchmarks import datasets
from tests.benchmarks.harness import (
    command,
    percent,
    scratch_store,
    store_of,
    table,
    with_vectors,
    write_lines,
)
from vecmem.text.terms import index_terms
from vecmem_models.embedder import Embedder
from vecmem_models.locate import locate

DEPTH = 100  # hits asked for, to see five distinct threads
LOCOMO_COLUMNS = ("turn recall@10", "session any@5", "session all@5")
NOTES_COLUMNS = ("top 1", "top 5", "paraphrases top 5")


@contextmanager
def library(records, **options):
    with store_of(records) as memory:
        yield lambda query, limit: [
            h.id for h in memory.recall(query, limit, reinforce=False, **options)
        ]


@contextmanager
def installed_command(records):
    with scratch_store() as memory:
        assert command(memory, "import", write_lines(memory.cwd / "in.jsonl", records))[
            "imported"
        ] == len(records)

        def search(query, limit):
            found = command(memory, "recall", "--no-reinforce", "--limit", limit, "--", query)
            return [hit["id"] for hit in found["results"]]

        yield search


@contextmanager
def cosine_alone(records):
    """A turn is embedded with its speaker's name, since most questions name one."""
    embedder = Embedder(locate("default", download=True))
    owners, vectors = zip(
        *((r["id"], v) for r in with_vectors(datasets.as_text(records)) for v in r["vectors"]),
        strict=True,
    )
    matrix = np.array(vectors, np.float32)

    def search(query, limit):
        order = np.argsort(-(matrix @ embedder.embed([query], query=True)[0]))
        return list(dict.fromkeys(owners[at] for at in order))[:limit]

    yield search


@contextmanager
def bm25_alone(records):
    """FTS5's bm25 over vecmem's own terms, with the speaker's name as a word of each turn."""
    sql = apsw.Connection(":memory:")
    sql.execute(
        """CREATE VIRTUAL TABLE t USING fts5 (id UNINDEXED, terms, tokenize="ascii tokenchars '+#.:-'")"""
    )
    rows = [(r["id"], index_terms(f"{r.get('speaker', '')} {r['text']}")) for r in records]
    sql.executemany("INSERT INTO t VALUES (?, ?)", rows)

    def search(query, limit):
        match = " OR ".join(f'"{term}"' for term in set(index_terms(query).split())) or '""'
        return [
            id for (id,) in sql.execute("SELECT id FROM t(?) ORDER BY rank LIMIT ?", (match, limit))
        ]

    yield search


def locomo_rows(conversation, search):
    """For each question: the share of its evidence in the first ten, and any@5 and all@5."""
    threads = {record["id"]: record["thread"] for record in conversation.records}
    for question, evidence in conversation.questions:
        first_ten = search(question, 10)
        sessions = list(dict.fromkeys(threads[id] for id in first_ten))
        if len(sessions) < 5:
            sessions = list(
                dict.fromkeys(sessions + [threads[id] for id in search(question, DEPTH)])
            )
        found = [threads[id] in sessions[:5] for id in evidence]
        yield len(evidence & set(first_ten)) / len(evidence), any(found), all(found)


def locomo_scores(conversations, system):
    """The rows of each conversation."""
    scores = []
    for conversation in conversations:
        with system(conversation.records) as search:
            scores.append(list(locomo_rows(conversation, search)))
    return scores


def means(scores):
    return [
        percent(column) for column in zip(*(row for rows in scores for row in rows), strict=True)
    ]


def notes_scores(search):
    asked = [query for query in datasets.agent_notes("queries") if query["expect"]]
    found = [(query, search(query["query"], 5)) for query in asked]
    return [
        percent(bool(set(ids[:1]) & set(query["expect"])) for query, ids in found),
        percent(bool(set(ids) & set(query["expect"])) for query, ids in found),
        percent(
            bool(set(ids) & set(q["expect"])) for q, ids in found if q["style"] == "paraphrase"
        ),
    ]


def relevance():
    rows = {}
    for name in ("agent-notes", "studio-notes"):
        with store_of(datasets.agent_notes("memories", name)) as memory:
            for query in datasets.agent_notes("queries", name):
                ids = {
                    hit.id for hit in memory.recall(query["query"], reinforce=False) if hit.relevant
                }
                rows.setdefault((name, query["style"]), []).append(
                    (bool(ids & set(query["expect"])), bool(ids))
                )
    table(
        "Hits marked `relevant`, among the first five",
        ("set", "queries", "the right one is", "any is"),
        [[*group, *means([found])] for group, found in rows.items()],
    )


def run(options):
    product = installed_command if options.via_command else library
    systems = {"vecmem": product, "cosine alone": cosine_alone, "bm25 alone": bm25_alone}
    rows = []
    for name, system in systems.items():
        with system(datasets.agent_notes("memories")) as search:
            rows.append([name, *notes_scores(search)])
    table("agent-notes", ("ranking", *NOTES_COLUMNS), rows)
    relevance()
    if not options.has("locomo"):
        return
    conversations, rows = datasets.locomo(options.data), []
    for name, system in systems.items():
        scores = locomo_scores(conversations, system)
        rows += [[name, "all ten", *means(scores)], [name, "last five", *means(scores[5:])]]
    count = sum(len(conversation.questions) for conversation in conversations)
    table(f"LoCoMo, {count:,} questions", ("ranking", "conversations", *LOCOMO_COLUMNS), rows)
