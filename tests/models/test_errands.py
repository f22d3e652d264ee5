import os
import subprocess
import sys
import threading

import pytest

from vecmem_models import errands
from vecmem_models.errands import Errand


def test_an_errand_gives_or_raises_what_its_call_did():
    assert Errand(divmod, 7, 2).result() == (3, 1)
    with pytest.raises(ZeroDivisionError):
        Errand(divmod, 7, 0).result()


def test_errands_run_side_by_side_and_the_next_reuses_a_thread():
    together = threading.Barrier(2, timeout=10)

    def meet():
        together.wait()
        return threading.current_thread()

    threads = [errand.result() for errand in [Errand(meet), Errand(meet)]]
    assert Errand(threading.current_thread).result() in threads


def test_an_idle_thread_ends_and_none_is_taken_while_it_does(monkeypatch):
    monkeypatch.setattr(errands, "_LINGER_SECONDS", 0.00005)
    assert [Errand(abs, -n).result() for n in range(2_000)] == list(range(2_000))
    thread = Errand(threading.current_thread).result()
    thread.join(10)
    assert not thread.is_alive()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_can_run_one_and_an_exit_waits_for_one():
    script = """
import os, time
from vecmem_models.errands import Errand
Errand(int).result()
if os.fork() == 0:
    os._exit(Errand(int, "7").result())
print(os.waitstatus_to_exitcode(os.wait()[1]))
Errand(lambda: (time.sleep(0.2), print("finished")))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=30)
    assert done.stdout.split() == [b"7", b"finished"]
