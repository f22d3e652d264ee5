"""The server that these tests start."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psycopg
import pytest

pytestmark = pytest.mark.postgres

WAIT = "import os, time; print(os.environ['VECMEM_TEST_POSTGRES'], flush=True); time.sleep(600)"


def test_it_is_stopped_and_deleted_even_if_the_run_is_killed(superuser):
    with psycopg.connect(superuser) as sql:
        (programs,) = sql.execute("SELECT setting FROM pg_config WHERE name = 'BINDIR'").fetchone()
    if not Path(programs, "initdb").exists():
        pytest.skip("the server's programs are on another machine")
    with subprocess.Popen(
        [sys.executable, "-m", "tests.postgres.server", sys.executable, "-c", WAIT],
        cwd=Path(__file__).parents[2],
        env={"PATH": programs},
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as run:
        try:
            url = run.stdout.readline().strip()
            assert url
            with psycopg.connect(url) as sql:
                data = Path(sql.execute("SHOW data_directory").fetchone()[0])
        finally:
            os.killpg(run.pid, signal.SIGKILL)
    deadline = time.monotonic() + 60
    while data.parent.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not data.parent.exists()
    with pytest.raises(psycopg.OperationalError, match="refused"):
        psycopg.connect(url)
