"""Turn the paths given to `import` into records."""

from __future__ import annotations

import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from vecmem.errors import VecmemError
from vecmem.transfer.items import Item
from vecmem.transfer.jsonl import read_file, read_jsonl


def read_paths(paths: Iterable[str], encoding: str | None = None) -> Iterator[Item]:
    for path in paths:
        try:
            if path == "-":
                with tempfile.TemporaryFile() as copy:
                    shutil.copyfileobj(sys.stdin.buffer, copy)
                    copy.seek(0)
                    yield from read_jsonl(copy, "stdin", encoding)
            else:
                yield from read_file(Path(path), encoding)
        except VecmemError as problem:
            yield Item(problem, path)
