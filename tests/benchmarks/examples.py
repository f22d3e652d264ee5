"""Labelled examples for the judge of relevance: the evidence that the product itself gathers."""

import random
from contextlib import contextmanager
from typing import NamedTuple
from unittest import mock

from tests.benchmarks import datasets
from tests.benchmarks.harness import holding
from vecmem.recall import relevance
from vecmem.store import memories

RELATED = 0.5  # the label of a note that is on the subject but would not help


class Case(NamedTuple):
    """One query. `group` is what is left out together, and `origin` says how it was made."""

    group: str
    origin: str
    query: str
    candidates: list  # (id, evidence, label)


class Observer:
    def __init__(self, memory):
        self.memory = memory
        with memory._workspace.db.read() as sql:
            self._ids = {row.key: row.id for page in memories.pages(sql) for row in page}

    def case(self, group, origin, query, labels, *, recall=False):
        """Also keeps what the product answered, as `answer`."""
        calls, judge_all = [], relevance.judge_all

        def watching(evidence):
            calls.append(evidence)
            return judge_all(evidence)

        with mock.patch.object(relevance, "judge_all", watching):
            if recall:
                self.answer = self.memory.recall(query, 10, reinforce=False)
            else:
                self.answer = self.memory.hot_context(query)
        found = [(self._ids[key], each) for call in calls for key, each in call.items()]
        # The requests within a long query are judged too, and have no labels of their own.
        found = [(id, each) for id, each in found if each.background.long] or found
        return Case(group, origin, query, [(id, each, labels(id)) for id, each in found])


@contextmanager
def observing(records):
    with holding(records) as memory:
        yield Observer(memory)


def _real(repository, origin, notes, *, learning=False):
    rng = random.Random(1)
    with observing(notes) as observer:
        for prompt in repository.prompts:
            labels = dict.fromkeys(prompt["related"], RELATED) | dict.fromkeys(prompt["useful"], 1)
            yield observer.case(
                repository.name, origin, prompt["prompt"], lambda id, known=labels: known.get(id, 0)
            )
            reached = [*observer.answer.ids, *observer.answer.offered]
            # Agents also open, and so teach, notes that only looked right.
            taught = [
                id for id in reached if rng.random() < (0.7 if id in prompt["useful"] else 0.1)
            ]
            if learning and taught:
                observer.memory.used(taught)


def real_notes(data):
    for repository in datasets.real_notes(data):
        yield from _real(repository, "real", repository.notes)
        yield from _real(repository, "real, a dozen", random.Random(1).sample(repository.notes, 12))
        yield from _real(repository, "real, cues", repository.cued())
        yield from _real(repository, "real, both", repository.cued(), learning=True)


def _elsewhere(observer, data, step):
    """Real prompts, in a store that has nothing to do with their repositories."""
    for repository in datasets.real_notes(data):
        for prompt in repository.prompts[::step]:
            yield observer.case(repository.name, "elsewhere", prompt["prompt"], lambda id: 0)


def _asked(group, origin, notes, queries):
    with observing(notes) as observer:
        for query in queries:
            yield observer.case(group, origin, query["query"], query["expect"].__contains__)


def made_up_notes(data):
    """Short notes and plain questions, which real prompts seldom are; also in very small stores."""
    rng = random.Random(1)
    for name in ("agent-notes", "studio-notes"):
        notes, queries = (datasets.agent_notes(part, name) for part in ("memories", "queries"))
        yield from _asked(name, "made up", notes, queries)
        with observing(notes) as observer:
            yield from _elsewhere(observer, data, 4)
        for start in range(0, len(notes), 5):
            ids = {note["id"] for note in notes[start : start + 5]}
            own = [query for query in queries if ids & set(query["expect"])]
            asked = own + rng.sample([query for query in queries if query not in own], 10)
            yield from _asked(name, "made up, five", notes[start : start + 5], asked)


def word_senses():
    """One shared word, in the same sense or in another; alone in a store, and among other notes."""
    pairs = datasets.agent_notes("pairs", "word-senses")
    others = [note for note in datasets.agent_notes("memories") if note["text"].isascii()]
    for at, pair in enumerate(pairs):
        queries = [
            {"query": pair["same_sense"], "expect": ["it"]},
            {"query": pair["other_sense"], "expect": []},
        ]
        for size in (0, 8):
            notes = [{"id": "it", "text": pair["note"]}, *random.Random(at).sample(others, size)]
            for case in _asked(f"senses {at % 2}", "senses", notes, queries):
                yield case._replace(candidates=[c for c in case.candidates if c[0] == "it"])


def issue_half(issue):
    """Django is half of swe-contextbench; the unrelated issues are halved by repository too."""
    if issue.get("gold"):
        return f"issues {int(issue['repo'] == 'django/django')}"
    return f"issues {len(issue['repo']) % 2}"


def _issues(data):
    turns, issues, unrelated = datasets.swe_contextbench(data)
    with observing(turns) as observer:
        for issue in issues + unrelated:
            gold = issue.get("gold", ())
            for part in ("text", "title"):
                yield observer.case(
                    issue_half(issue),
                    f"issue's {part}",
                    issue[part],
                    lambda id, gold=gold: id.rpartition("/")[0] in gold,
                    recall=True,
                )
        yield from _elsewhere(observer, data, 4)


def _chat(data):
    """Only the five conversations that ranking was tuned on, whole and in their first session."""
    conversations = datasets.locomo(data)[:5]
    unrelated = [q["query"] for q in datasets.agent_notes("queries") if q["style"] == "unrelated"]
    for at, conversation in enumerate(conversations):
        for records in (conversation.records, conversation.records[:25]):
            ids = {record["id"] for record in records}
            asked = [each for each in conversation.questions if each[1] & ids][:40]
            strangers = [question for question, _ in conversations[at - 1].questions[:12]]
            with observing(records) as observer:
                for question, evidence in [
                    *asked,
                    *((query, ()) for query in unrelated[at::5] + strangers),
                ]:
                    yield observer.case(
                        "chat", "chat", question, evidence.__contains__, recall=True
                    )


def _small_talk(data):
    """What people typed in other repositories has the same manner, and another subject."""
    repositories = datasets.real_notes(data)
    for asking, other in zip(repositories, [*repositories[1:], repositories[0]], strict=True):
        turns = [
            {"text": prompt["prompt"], "thread": str(at // 8), "speaker": "user"}
            for at, prompt in enumerate(other.prompts)
        ]
        with observing(turns) as observer:
            for prompt in asking.prompts[::2]:
                yield observer.case(asking.name, "elsewhere", prompt["prompt"], lambda id: 0)


def _notes_as_turns():
    """Short technical turns, in a history of a few conversations."""
    notes, queries = (datasets.agent_notes(part) for part in ("memories", "queries"))
    rng = random.Random(1)
    for start, size in ((0, 60), (60, 30), (90, 15), (105, 8), (113, 4), (117, 3)):
        turns = [n | {"thread": str(at // 4)} for at, n in enumerate(notes[start : start + size])]
        own = [query for query in queries if {turn["id"] for turn in turns} & set(query["expect"])]
        others = rng.sample([query for query in queries if query not in own], len(own))
        yield from _asked("agent-notes", "made up, as turns", turns, own + others)


def turns(data):
    return [*_notes_as_turns(), *_issues(data), *_chat(data), *_small_talk(data)]


def notes(data):
    return [*real_notes(data), *made_up_notes(data), *word_senses()]
