"""A sync is killed at each of its steps, and the next one finishes it."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import bytes_under
from tests.library.sync.world import settle, sync, texts
from vecmem import Vecmem
from vecmem.store import remotes

KILLING = Path(__file__).parents[1] / "upkeep/killing.py"
# Each run has a remote of its own, inside the home that is copied for it.
OPERATION = """[
    memory._workspace.db.connection().__enter__().execute(
        "UPDATE remotes SET location = ?", (f"{memory.home}/remote",)
    ),
    memory.sync(embed=False),
]"""


@pytest.mark.slow
def test_a_kill_at_any_step_loses_nothing_and_leaves_no_purged_text(folder_world, tmp_path):
    a, b = folder_world.own("laptop"), folder_world.own("desktop")
    a.import_records([{"id": id, "text": f"The {id}."} for id in ("quokka", "both", "stays")])
    sync(a, b)
    b.store("Edited there.", "both")
    sync(b)
    a.store("Edited here.", "both")
    a.purge("quokka")
    a.close()
    shutil.copytree(folder_world.hub.path, a.home / "remote")
    subprocess.run([sys.executable, KILLING, a.home, tmp_path / "runs", OPERATION], check=True)
    runs = list((tmp_path / "runs").iterdir())
    assert len(runs) > 20
    for home in runs:
        with Vecmem(home, cwd=a.cwd) as killed, Vecmem(home / "new", cwd=b.cwd) as new:
            with killed._workspace.db.write() as sql:
                remotes.mark(sql, 1, location=str(home / "remote"))
            new.add_remote("own", home / "remote", "mine")
            settle(killed, new)
            assert sorted(texts(new).values()) == ["Edited here.", "Edited there.", "The stays."]
            assert texts(killed) == texts(new)
            assert b"The quokka" not in bytes_under(home / "remote")
            assert killed.check().ok
