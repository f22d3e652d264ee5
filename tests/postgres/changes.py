"""Changes made by hand, for tests of the remote without the engine."""

import os

import numpy as np

from vecmem.sync.seam import Change, Entry, Event, Passage


def note(text, uid=None, *, epoch=0, version="1", hidden=False, model="a-model", claims="anyone"):
    vector = np.random.default_rng(len(text)).standard_normal(8, np.float32).tobytes()
    entry = Entry(
        version=version,
        id="a-note",
        project=None,
        title=text[:20],
        text=text,
        kind="semantic",
        tags=(),
        cues=(),
        created_at=1.7e9,
        edited_at=None,
        author=claims,
        hidden=hidden,
        model=model,
        passages=(Passage(0, len(text), vector),) if model else (),
    )
    body = {"text": text}
    return Change(uid or os.urandom(16), Event.MEMORY, epoch, claims, claims, body, entry=entry)


def gone(change, event, epoch):
    return Change(change.uid, event, epoch, change.writer, change.owner, {})


def pulled(remote, cursor=None):
    """The changes after a cursor, and the next cursor."""
    pages = list(remote.pull(cursor))
    return [change for page in pages for change in page.changes], pages[
        -1
    ].cursor if pages else cursor


def texts(remote):
    return [change.body.get("text") for change in pulled(remote)[0]]
