"""Injection on real repositories' notes and prompts, and recall of conversations by whole issues.

Each repository, and each half of the issues, is judged with weights fitted without it.
"""

import os
import random
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from statistics import mean
from typing import NamedTuple
from unittest import mock

from tests.benchmarks import datasets, fitting
from tests.benchmarks.examples import issue_half
from tests.benchmarks.harness import holding, kept_vectors, percent, scratch_store, table
from vecmem.core.config import save_setting
from vecmem.recall import relevance

SETS = "real-notes", "swe-contextbench", "locomo"  # the last is needed for fitting
COLUMNS = (
    "reached", "shown", "key words shown", "on subject", "disturbed", "bytes", "bytes, needless",
)  # fmt: skip


class Answer(NamedTuple):
    prompt: dict
    shown: list
    offered: list
    block: str


def judged_with(weights):
    return mock.patch.object(relevance, "fitted", lambda: weights)


def _squeezed(text):
    return "".join(text.split())


def measures(answers):
    wanting = [a for a in answers if a.prompt["useful"]]
    needless = [a for a in answers if not (a.prompt["useful"] or a.prompt["related"])]
    on_subject = [
        id in a.prompt["useful"] or id in a.prompt["related"] for a in answers for id in a.shown
    ]
    return [
        percent(bool(a.prompt["useful"].keys() & {*a.shown, *a.offered}) for a in wanting),
        percent(bool(a.prompt["useful"].keys() & a.shown) for a in wanting),
        percent(
            any(_squeezed(words) in _squeezed(a.block) for words in a.prompt["useful"].values())
            for a in wanting
        ),
        percent(on_subject) if on_subject else "",
        percent(bool(a.shown) for a in needless),
        round(mean(len(a.block.encode()) for a in answers)),
        round(mean(len(a.block.encode()) for a in needless)),
    ]


def every_credit(reached, useful, rng):
    return [id for id in reached if id in useful]


def careless_credit(reached, useful, rng):
    """One useful note in three is credited, and one credit in ten goes to another note."""
    wrong = [id for id in reached if id not in useful]
    credited = [id for id in reached if id in useful and rng.random() < 1 / 3]
    return [rng.choice(wrong) if wrong and rng.random() < 0.1 else id for id in credited]


def ask(memory, prompts, credit=None):
    rng = random.Random(2)
    for prompt in prompts:
        found = memory.hot_context(prompt["prompt"])
        if credit and (ids := credit([*found.ids, *found.offered], prompt["useful"], rng)):
            memory.used(ids)
        yield Answer(prompt, found.ids, found.offered, found.context)


def plain(mode="balanced", *, cues=False, credit=None, model=None):
    def answers(repository):
        with holding(repository.cued() if cues else repository.notes, model) as memory:
            save_setting(memory.home, "inject_mode", mode)
            return list(ask(memory, repository.prompts, credit))

    return answers


def archived(repository):
    later = (datetime.now(UTC) + timedelta(days=400)).isoformat()
    with holding(repository.notes) as memory, mock.patch.dict(os.environ, VECMEM_NOW=later):
        assert memory.prune().archived == len(repository.notes)
        return list(ask(memory, repository.prompts))


def without_a_model(repository):
    with scratch_store(model="no-such-model") as memory:
        assert memory.import_records(repository.notes, embed=False).ok
        return list(ask(memory, repository.prompts))


def a_dozen(repository):
    notes = random.Random(2).sample(repository.notes, 12)
    ids = {note["id"] for note in notes}
    prompts = [
        prompt
        | {"useful": {id: words for id, words in prompt["useful"].items() if id in ids}}
        | {"related": [id for id in prompt["related"] if id in ids]}
        for prompt in repository.prompts
    ]
    with holding(notes) as memory:
        return list(ask(memory, prompts))


@contextmanager
def _shared_store(repositories, turns):
    """Each repository is a project of one store, which also holds others' conversations."""
    notes = [note | {"project": each.name} for each in repositories for note in each.notes]
    with holding(notes + turns) as memory:

        def answers(repository):
            (memory.cwd / repository.name).mkdir()
            inside = memory.at(memory.cwd / repository.name)
            inside.link_project(repository.name)
            return list(ask(inside, repository.prompts))

        yield answers


WAYS = {
    "default settings": plain(),
    "quiet": plain("quiet"),
    "eager": plain("eager"),
    "with written cues": plain(cues=True),
    "with learning": plain(credit=every_credit),
    "with cues and learning": plain(cues=True, credit=every_credit),
    "with careless learning": plain(credit=careless_credit),
    "with cues and careless learning": plain(cues=True, credit=careless_credit),
    "every note archived": archived,
    "no model": without_a_model,
    "a dozen notes of each": a_dozen,
}


def real_notes(data, folds, ways, *, each_repository=False):
    repositories, rows = datasets.real_notes(data), []
    for name, way in ways.items():
        answers = {}
        for repository in repositories:
            with judged_with(folds[repository.name]):
                answers[repository.name] = way(repository)
        rows.append([name, *measures([answer for own in answers.values() for answer in own])])
        if each_repository and len(rows) == 1:
            each = [[r.name, len(r.notes), *measures(answers[r.name])] for r in repositories]
            table(f"real-notes, {name}", ("repository", "notes", *COLUMNS), each)
    table("real-notes, all repositories", ("", *COLUMNS), rows)


def from_elsewhere(data, folds):
    disturbed = []
    with holding(datasets.agent_notes("memories")) as memory:
        for repository in datasets.real_notes(data):
            with judged_with(folds[repository.name]):
                disturbed += [bool(answer.shown) for answer in ask(memory, repository.prompts)]
    table("real prompts against agent-notes", ("shown a note",), [[percent(disturbed)]])


def issues(data, folds):
    turns, related, unrelated = datasets.swe_contextbench(data)
    rows = []
    with holding(turns) as memory:
        for part in ("text", "title"):
            ranks, marked, disturbed = [], [], []
            for issue in related + unrelated:
                with judged_with(folds[issue_half(issue)]):
                    hits = memory.recall(
                        issue[part], 50 if issue.get("gold") else 10, reinforce=False
                    )
                if not issue.get("gold"):
                    disturbed.append(any(hit.relevant for hit in hits))
                    continue
                threads = list(dict.fromkeys(hit.thread for hit in hits))
                ranks.append(
                    min((threads.index(g) for g in issue["gold"] if g in threads), default=50)
                )
                marked.append(
                    any(hit.relevant and hit.thread in issue["gold"] for hit in hits[:10])
                )
            found = [percent(rank < k for rank in ranks) for k in (1, 5, 10)]
            rows.append([f"the issue's {part}", *found, percent(marked), percent(disturbed)])
    header = ("query", "hit@1", "hit@5", "hit@10", "own marked", "unrelated marked")
    table("swe-contextbench", header, rows)


def run(options):
    if not all(map(options.has, SETS)):
        return
    data = options.data
    with kept_vectors():
        folds = fitting.folds(data)
        with _shared_store(datasets.real_notes(data), datasets.swe_contextbench(data)[0]) as shared:
            ways = WAYS | {"all in one store, with 3,000 unrelated turns": shared}
            real_notes(data, folds, ways, each_repository=True)
        from_elsewhere(data, folds)
        issues(data, folds)
