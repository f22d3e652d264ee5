"""The benchmark sets as records and questions. The public ones are read from a folder."""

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
