import threading

from vecmem.workspace import lingering


class Connection:
    def __init__(self):
        self.closed = threading.Event()
        self.close = self.closed.set


def test_a_connection_is_handed_out_once_and_closed_with_its_store():
    kept, first, second = lingering.Lingering(), Connection(), Connection()
    kept.keep("team", first)
    kept.keep("team", second)
    assert second.closed.is_set()
    assert (kept.take("team"), kept.take("team")) == (first, None)
    kept.keep("team", first)
    assert not first.closed.is_set()
    kept.close()
    assert first.closed.is_set()


def test_one_that_is_not_wanted_again_is_closed(monkeypatch):
    monkeypatch.setattr(lingering, "SECONDS", 0.01)
    kept, connection = lingering.Lingering(), Connection()
    kept.keep("team", connection)
    assert connection.closed.wait(30)
    assert kept.take("team") is None
