"""A 200 MB Claude Code transcript, mostly tool output as real ones are, imported twice."""

import json
import random
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks import datasets
from tests.benchmarks.harness import COMMAND, command, peak_mb, scratch_store, table

SIZE = 200_000_000
TOOL_CALLS = 6  # to a prompt: in public transcripts 85% of the user lines are tool results
LAST_WORDS = "The quokka migration is finished."


def _exchange(chance, notes):
    """Each line's type and content."""

    def prose(sentences):
        return " ".join(chance.choices(notes, k=sentences))

    yield "user", prose(chance.randint(1, 3))
    for call in range(TOOL_CALLS):
        if call % 3 == 0:
            yield "assistant", [{"type": "text", "text": prose(1)}]
        yield "assistant", [{"type": "tool_use", "name": "Read", "input": {"path": "src/app.py"}}]
        yield "progress", prose(5)
        output = prose(min(3_000, int(chance.lognormvariate(4, 1.2)) + 1))
        yield "user", [{"type": "tool_result", "content": output}]
    yield "assistant", [{"type": "text", "text": prose(chance.randint(2, 12))}]


def write_transcript(path, size):
    chance, notes = random.Random(0), [note["text"] for note in datasets.agent_notes("memories")]

    def line(kind, content):
        fields = {
            "type": kind,
            "uuid": str(uuid.UUID(int=chance.getrandbits(128))),
            "sessionId": "bench",
            "cwd": str(path.parent),
            "timestamp": "2026-03-01T12:00:00.000Z",
            "message": {"role": kind, "content": content},
        }
        return f"{json.dumps(fields)}\n".encode()

    with path.open("wb") as file:
        while file.tell() < size:
            file.writelines(line(*each) for each in _exchange(chance, notes))
        file.write(line("user", LAST_WORDS))
    return path


def _timed(work, *arguments):
    started = time.perf_counter()
    return work(*arguments), time.perf_counter() - started


def _until_searchable(memory, importing):
    """How many memories still waited for their vectors when the last turn was first found."""
    while True:
        over = importing.done()
        if any(hit.text == LAST_WORDS for hit in memory.recall("quokka", reinforce=False)):
            return memory.status().vectors["pending"]
        assert not over, importing.result()
        time.sleep(0.5)


def run(options):
    with scratch_store() as memory, ThreadPoolExecutor(1) as pool:
        path = write_transcript(memory.cwd / "bench.jsonl", SIZE)
        memory.init()
        words = [COMMAND, "import", path, "--home", memory.home]
        importing = pool.submit(_timed, peak_mb, words, b"", memory.cwd)
        pending, searchable = _timed(_until_searchable, memory, importing)
        peak, first = importing.result()
        again, second = _timed(command, memory, "import", path)
        assert again["imported"] == 0
        rows = [
            ["file, MB", path.stat().st_size / 1e6],
            ["turns stored", memory.status().total],
            ["peak memory, MB", peak],
            ["last turn found by keyword after, s", searchable],
            ["turns still to embed at that moment", pending],
            ["first import with embedding, s", first],
            ["second import, s", second],
            ["second import's share of the first, %", 100 * second / first],
        ]
    table("Importing a long transcript", ("measure", "value"), rows)
