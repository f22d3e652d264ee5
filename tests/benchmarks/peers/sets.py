"""What every system is given to store, and how its searches are scored."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tests.benchmarks import datasets, quality

DEPTH = 50  # hits asked for, to see ten distinct conversations


class Store(NamedTuple):
    records: list
    rows: Callable  # given `search(query, limit)`, a row of scores from 0 to 1 for each query


class Set(NamedTuple):
    name: str
    columns: tuple
    stores: list


def _distinct(records):
    """Most systems keep a text only once."""
    first = {}
    for record in records:
        first.setdefault(record["text"], record)
    return list(first.values())


def _prompt_rows(prompts, search):
    for prompt in (each for each in prompts if each["useful"]):
        ids = search(prompt["prompt"], 10)
        yield [not prompt["useful"].keys().isdisjoint(ids[:count]) for count in (1, 5)]


def _issue_rows(turns, issues, search):
    threads = {turn["id"]: turn["thread"] for turn in turns}

    def found(ids, gold, count):
        return not gold.isdisjoint(list(dict.fromkeys(map(threads.get, ids)))[:count])

    for issue in issues:
        whole, title = (search(issue[part], DEPTH) for part in ("text", "title"))
        gold = set(issue["gold"])
        yield [found(whole, gold, 1), found(whole, gold, 5), found(title, gold, 5)]


def _note_rows(search):
    return [[score / 100 for score in quality.notes_scores(search)]]


def conversations(data):
    """The last two of LoCoMo, on which vecmem is not tuned."""
    return datasets.locomo(data)[-2:]


def every(data):
    turns, issues, _ = datasets.swe_contextbench(data)
    return [
        Set(
            "LoCoMo",
            quality.LOCOMO_COLUMNS,
            [Store(c.records, partial(quality.locomo_rows, c)) for c in conversations(data)],
        ),
        Set(
            "real-notes",
            ("top 1", "top 5"),
            [Store(r.notes, partial(_prompt_rows, r.prompts)) for r in datasets.real_notes(data)],
        ),
        Set(
            "swe-contextbench",
            ("hit@1", "hit@5", "hit@5 by title"),
            [Store(_distinct(turns), partial(_issue_rows, turns, issues))],
        ),
        Set(
            "agent-notes",
            quality.NOTES_COLUMNS,
            [Store(datasets.agent_notes("memories"), _note_rows)],
        ),
    ]
