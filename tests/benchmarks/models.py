"""What the catalogue's other models add. Each must have been through `vecmem model add`."""

from contextlib import contextmanager
from functools import partial

from tests.benchmarks import datasets, fitting, injection, quality, real_work
from tests.benchmarks.harness import percent, scratch_store, store_of, table
from vecmem_models import installed


def is_added(name):
    if not installed.find(name):
        print(f"\nSkipped: run `vecmem model add {name}` first.")
    return installed.find(name) is not None


def reranked(data):
    scores = []
    for conversation in datasets.locomo(data):
        with quality.library(conversation.records, rerank=True) as search:
            scores.append(
                [
                    [len(ids & set(search(question, 10))) / len(ids)]
                    for question, ids in conversation.questions
                ]
            )
    rows = [["all ten", *quality.means(scores)], ["last five", *quality.means(scores[5:])]]
    table("LoCoMo with --rerank", ("conversations", "turn recall@10"), rows)


@contextmanager
def multilingual_store(records):
    with scratch_store(model="multilingual") as memory:
        assert memory.import_records(records).ok
        yield memory


def found(memory, query, limit):
    return [hit.id for hit in memory.recall(query, limit, reinforce=False)]


def multilingual(data):
    records = [
        {"id": str(n), "text": text} for n, (text, _) in enumerate(datasets.xquad(data, "zh"))
    ]
    rows = []
    for name, opened in (("default", store_of), ("multilingual", multilingual_store)):
        with opened(records) as memory:
            rows.append([name])
            for language in ("en", "zh"):
                asked = [
                    (str(n), q)
                    for n, (_, questions) in enumerate(datasets.xquad(data, language))
                    for q in questions
                ]
                rows[-1].append(percent(id in found(memory, question, 5) for id, question in asked))
    table(
        "XQuAD's Chinese paragraphs, top 5",
        ("model", "English questions", "Chinese questions"),
        rows,
    )
    with multilingual_store(datasets.agent_notes("memories")) as memory:
        row = [*quality.notes_scores(partial(found, memory)), *injection.scores(memory)]
    table(
        "agent-notes with multilingual",
        (*quality.NOTES_COLUMNS, *injection.COLUMNS),
        [row],
    )


def run(options):
    if options.has("xquad") and is_added("multilingual"):
        multilingual(options.data)
    if all(map(options.has, real_work.SETS)) and is_added("multilingual"):
        ways = {
            "multilingual, on the default model's weights": real_work.plain(model="multilingual")
        }
        real_work.real_notes(options.data, fitting.folds(options.data), ways)
    if options.has("locomo") and is_added("rerank"):
        reranked(options.data)
