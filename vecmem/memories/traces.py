"""A memory's text in the home's other files: turns that wait in the spool, and kept copies."""

from __future__ import annotations

import json
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from vecmem.core.errors import VecmemError
from vecmem.core.home import DATABASE, SPOOL, kept_copies, write_text
from vecmem.text.sameness import comparable

_SAID = ("prompt", "reply")  # the fields of a waiting job that hold text
_TELLING = 20  # characters; a shorter text is part of many turns that have nothing to do with it
_PIECE = 40  # bytes; a database breaks a long text between pages, but not at both of its ends
_BLOCK = 1 << 20
_MOST_SOUGHT = 200  # texts; each costs a pass over every copy


def _without(said: str, texts: Sequence[str], same_thread: bool) -> str:
    """A job's reply joins the messages that a transcript gives as several turns."""
    for text in texts:
        words, whole = comparable(text), comparable(said)
        if words == whole or ((same_thread or len(words) >= _TELLING) and words in whole):
            said = said.replace(text, "").strip() if text in said else ""
    return said


def wipe_from_spool(home: Path, thread: str | None, texts: Sequence[str]) -> None:
    """The rest of each job stays, to be stored. Drafts of jobs are looked at too."""
    for path in (home / SPOOL).glob("*"):
        with suppress(FileNotFoundError, IsADirectoryError):  # a worker has just done it
            try:
                job = dict(json.loads(path.read_bytes()))
            except (ValueError, TypeError):
                if path.stat().st_size:  # cut short, so that no worker could do it
                    path.unlink()
                continue
            same_thread = thread is not None and job.get("thread") == thread
            said = {name: job[name] for name in _SAID if isinstance(job.get(name), str)}
            left = {name: _without(text, texts, same_thread) for name, text in said.items()}
            if left != said:
                write_text(path, json.dumps(job | left))


def _has_any(file: IO[bytes], pieces: set[bytes]) -> bool:
    overlap, tail = max(map(len, pieces)), b""
    while block := file.read(_BLOCK):
        block = tail + block
        if any(piece in block for piece in pieces):
            return True
        tail = block[-overlap:]
    return False


def _holds(path: Path, pieces: set[bytes]) -> bool:
    """It reads bytes, since a damaged database answers no query."""
    if path.is_dir():
        return any(_holds(file, pieces) for file in path.iterdir())
    if path.suffix == ".parquet":  # compressed, and perhaps all that is left of a damaged store
        from vecmem.archive.files import read_texts

        return any(piece in text.encode() for text in read_texts(path) for piece in pieces)
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as bundle:
            if DATABASE not in bundle.namelist():
                return False
            with bundle.open(DATABASE) as packed:
                return _has_any(packed, pieces)
    with path.open("rb") as file:
        return _has_any(file, pieces)


def copies_notice(home: Path, texts: Sequence[str]) -> list[str]:
    """Names each kept copy that holds one of these texts, or that cannot be read to tell."""
    if len(texts) > _MOST_SOUGHT:
        advice = "may still hold them: delete that to be rid of them"
        return [f"the kept copy {copy} {advice}" for copy in kept_copies(home)]
    encoded = [text.encode() for text in texts if text]
    pieces = {piece for text in encoded for piece in (text[:_PIECE], text[-_PIECE:])}
    holding = []
    for copy in kept_copies(home) if pieces else ():
        with suppress(OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, VecmemError):
            if not _holds(copy, pieces):
                continue
        holding.append(copy)
    return [f"the kept copy {copy} still holds it: delete that to be rid of it" for copy in holding]
