"""Single values that belong to the whole store."""

from __future__ import annotations

import os
from typing import Any

from vecmem.store.database import Sql, one

SALT = "salt"  # keys every digest of text
RESTORED = "restored"  # new with each restore, after which keys may mean other rows
MODEL = "model"
CENTRE = "centre"  # subtracted from a vector before its sign bits are taken
HOT_EDITION = "hot_edition"
STAGED = "staged"  # the model that a switch is embedding with
KEY_CHECK = "key_check"  # tells the right key from a wrong one
SEALED_STAMP = "sealed_stamp"
PRUNED_AT = "pruned_at"
TIDYING = "tidying"  # set and cleared in one transaction, only so that it writes
MOVED_OUT = "moved_out"  # memories archived since space was last given back
UNWATCHED = "unwatched"  # the last memory of schema 1, until the files of its notes are watched
TRIGGERS_DUE = "triggers_due"  # notes up to this key have not been indexed for actions
SCRUB_DUE = "scrub_due"  # set with a purge, and cleared when no trace of it is left
SCRUB_TRIED = "scrub_tried"  # the request that has waited for readers once
SCRUB_REWRITTEN = "scrub_rewritten"  # the request for which only a checkpoint is left to do


def get(sql: Sql, name: str) -> Any:
    return one(sql, "SELECT value FROM meta WHERE name = ?", (name,))


def put(sql: Sql, name: str, value: str | float | bytes | None) -> None:
    if value is None:
        sql.execute("DELETE FROM meta WHERE name = ?", (name,))
    else:
        sql.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (name, value))


def request_scrub(sql: Sql) -> None:
    """A new token each time, so that a scrub under way cannot clear a later request."""
    put(sql, SCRUB_DUE, os.urandom(8))


def stamp_sealed(sql: Sql) -> None:
    """Tell every process that its decrypted index is out of date."""
    put(sql, SEALED_STAMP, os.urandom(8))


def new_hot_edition(sql: Sql) -> None:
    """Tell every process that hot vectors which it has read may be gone."""
    put(sql, HOT_EDITION, os.urandom(8))
