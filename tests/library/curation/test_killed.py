import subprocess
import sys
from pathlib import Path

import pytest

from vecmem import Vecmem

KILLING = Path(__file__).parents[1] / "upkeep/killing.py"
# Besides every commit, before each of these statements.
WRITES = "UPDATE", "DELETE FROM MEMORIES", "DELETE FROM UNDO", "INSERT OR REPLACE INTO UNDO"
slow = pytest.mark.slow


def state(memory):
    records = list(memory.export_records(include_sensitive=True))
    return repr((records, memory.undoable()))


@pytest.mark.parametrize(
    ("before", "operation"),
    [
        ("None", "memory.forget_many(batch=1)"),
        ("memory.forget_many(batch=1)", "memory.undo()"),
        pytest.param("None", "memory.undo()", marks=slow),
        pytest.param("None", "memory.move(batch=1, to='web')", marks=slow),
        pytest.param("None", "memory.merge('0', ['1', '2'])", marks=slow),
        pytest.param("memory.merge('0', ['1', '2'])", "memory.undo()", marks=slow),
    ],
)
def test_a_kill_leaves_all_done_or_nothing(memory, home, clock, before, operation):
    memory.import_records({"id": n, "text": f"Note {n}.", "tags": [f"t{n}"]} for n in range(3))
    eval(before)
    untouched = state(memory)
    memory.close()
    output = home.with_name("runs")
    subprocess.run([sys.executable, "-P", KILLING, home, output, operation, *WRITES], check=True)
    states = []
    for run in sorted(output.iterdir(), key=lambda path: int(path.name)):
        with Vecmem(run) as survivor:
            assert survivor.check().faults == [], run.name
            states.append(state(survivor))
    assert len(states) > 5
    assert states[-1] != untouched
    assert set(states) == {untouched, states[-1]}
