"""LongMemEval-S: is every answer session among the first five? Nothing is tuned on it.

Both sides' turns are stored and indexed by keyword. Only the user's are embedded: the
assistant's are nine tenths of the text, and would take hours.
"""

import os
from unittest import mock

from tests.benchmarks import datasets
from tests.benchmarks.harness import percent, scratch_store, table
from vecmem.core.dates import parse_time

DEPTH = 200


def turns(question, role):
    """Sessions get plain numbers, since their own ids give the answer away."""
    sessions = zip(question["haystack_dates"], question["haystack_sessions"], strict=True)
    return [
        {
            "text": turn["content"],
            "thread": str(n),
            "position": at,
            "speaker": role,
            "created_at": date,
        }
        for n, (date, session) in enumerate(sessions)
        for at, turn in enumerate(session)
        if turn["role"] == role and turn["content"].strip().strip("\u200b")
    ]


def first_sessions(question):
    now = parse_time("question_date", question["question_date"]).isoformat()
    with mock.patch.dict(os.environ, VECMEM_NOW=now), scratch_store() as memory:
        assert memory.import_records(turns(question, "user")).ok
        assert memory.import_records(turns(question, "assistant"), embed=False).ok
        with mock.patch("vecmem.embedding.pending.catch_up"):  # or recall would start on the rest
            hits = memory.recall(question["question"], DEPTH, reinforce=False)
    return {
        question["haystack_session_ids"][int(n)]
        for n in list(dict.fromkeys(hit.thread for hit in hits))[:5]
    }


def run(options):
    if not options.has("longmemeval"):
        return
    found = {"all": []}
    for question in datasets.longmemeval(options.data):
        first, wanted = first_sessions(question), set(question["answer_session_ids"])
        for group in ("all", question["question_type"]):
            found.setdefault(group, []).append((bool(wanted & first), wanted <= first))
    rows = [
        [group, len(rows), *map(percent, zip(*rows, strict=True))] for group, rows in found.items()
    ]
    table("LongMemEval-S", ("questions", "count", "any@5", "all@5"), rows)
