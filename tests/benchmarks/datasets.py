"""The benchmark sets as records and questions. The public ones are read from a folder."""

import gzip
import json
import re
from pathlib import Path
from typing import NamedTuple

OWN_DATA = Path(__file__).parents[1] / "data"


class Conversation(NamedTuple):
    name: str
    records: list
    questions: list  # (question, evidence ids)


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line]


def agent_notes(part, name="agent-notes"):
    return read_lines(OWN_DATA / name / f"{part}.jsonl")


def _turns(conversation):
    for session, turns in conversation.items():
        if re.fullmatch(r"session_\d+", session):
            for turn in turns:
                yield {
                    "id": turn["dia_id"],
                    "text": " ".join(filter(None, (turn["text"], turn.get("blip_caption")))),
                    "speaker": turn["speaker"],
                    "thread": session,
                    "created_at": conversation[f"{session}_date_time"],
                }


def locomo(data):
    conversations = []
    for sample in json.loads((data / "locomo" / "locomo10.json").read_text(encoding="utf-8")):
        records = list(_turns(sample["conversation"]))
        ids = {record["id"] for record in records}
        questions = [
            (qa["question"], set(qa["evidence"]))
            for qa in sample["qa"]
            if qa["category"] <= 4 and qa.get("evidence") and ids.issuperset(qa["evidence"])
        ]
        conversations.append(Conversation(sample["sample_id"], records, questions))
    return conversations


def as_text(records):
    """For a system that knows nothing of speakers, threads or dates."""
    return [
        {"id": r["id"], "text": f"{r['speaker']}: {r['text']}" if "speaker" in r else r["text"]}
        for r in records
    ]


def xquad(data, language):
    """Each paragraph, with its questions."""
    articles = json.loads((data / "xquad" / f"xquad.{language}.json").read_text(encoding="utf-8"))[
        "data"
    ]
    return [
        (p["context"], [qa["question"] for qa in p["qas"]])
        for article in articles
        for p in article["paragraphs"]
    ]


def longmemeval(data):
    with gzip.open(next((data / "longmemeval").glob("*.jsonl.gz")), "rt", encoding="utf-8") as file:
        yield from (q for q in map(json.loads, file) if not q["question_id"].endswith("_abs"))


def locomo_turns(data):
    """All ten conversations as one list, as capture would bring them."""
    return [
        record
        | {
            "id": f"{each.name}/{record['id']}",
            "thread": f"{each.name}/{record['thread']}",
            "kind": "episodic",
        }
        for each in locomo(data)
        for record in each.records
    ]


def natural(data, count):
    """Natural text of one chunk each: the agent notes, LoCoMo's turns, then LongMemEval's user turns."""
    records = {
        r["text"]: r
        for r in agent_notes("memories") + locomo_turns(data)
        if len(r["text"].encode()) < 640
    }
    for question in longmemeval(data):
        if len(records) >= count:
            break
        for id, turns in zip(
            question["haystack_session_ids"], question["haystack_sessions"], strict=True
        ):
            for text in (turn["content"].strip() for turn in turns if turn["role"] == "user"):
                if 0 < len(text.encode()) < 640:
                    records.setdefault(
                        text,
                        {"id": f"u{len(records)}", "text": text, "thread": id, "speaker": "user"},
                    )
    return list(records.values())[:count]


class Repository(NamedTuple):
    name: str
    notes: list  # records
    cues: dict  # by id
    prompts: list  # each with `prompt`, `useful` (key words by id) and `related` (ids)

    def cued(self):
        return [note | {"cues": self.cues.get(note["id"], [])} for note in self.notes]


def real_notes(data):
    notes, cues, prompts = (
        read_lines(data / "real-notes" / f"{part}.jsonl")
        for part in ("memories", "cues", "prompts")
    )
    return [
        Repository(
            name,
            [
                {key: n[key] for key in ("id", "text", "source")}
                for n in notes
                if n["project"] == name
            ],
            {each["id"]: each["cues"] for each in cues if each["project"] == name},
            [prompt for prompt in prompts if prompt["project"] == name],
        )
        for name in sorted({note["project"] for note in notes})
    ]


def swe_contextbench(data):
    """The turns as records, the issues that an earlier conversation helps, and unrelated ones."""
    sessions, issues, unrelated = (
        read_lines(data / "swe-contextbench" / f"{part}.jsonl")
        for part in ("sessions", "queries", "unrelated")
    )
    turns = [
        {
            "id": f"{each['id']}/{at}",
            "text": turn["text"],
            "speaker": turn["role"],
            "thread": each["id"],
        }
        for each in sessions
        for at, turn in enumerate(each["turns"])
        if turn["text"].strip()
    ]
    return turns, issues, unrelated
