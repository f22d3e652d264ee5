"""One file of a folder remote: a heading, and then a change on each line. See docs/remote-format.md."""

from __future__ import annotations

import json
import re
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from vecmem.core.errors import VecmemError, invalid, quoted
from vecmem.core.jsonable import dumps
from vecmem.sync.seam import FORMAT, LAST_EPOCH, Audience, Change, Event, newer_format

MAX_BYTES = 64 << 20
_SUM = re.compile(rb', "crc32": "([0-9a-f]{8})"}\Z')
_BOM = b"\xef\xbb\xbf"


class Contents(NamedTuple):
    """`lines` has each line after the heading, with its change unless it is damaged."""

    audience: str | None
    lines: list[tuple[bytes, Change | None]]
    problems: list[VecmemError]
    is_whole: bool


def to_line(change: Change) -> bytes:
    fields = {
        "event": change.event,
        "body": change.body,
        "writer": change.writer,
        "owner": change.owner,
        "uid": change.uid.hex(),
        "epoch": change.epoch,
    }
    head = dumps(fields).encode().removesuffix(b"}")
    return b'%s, "crc32": "%08x"}' % (head, zlib.crc32(head))


def to_file(audience: Audience, lines: Sequence[bytes]) -> bytes:
    heading = dumps({"vecmem": FORMAT, "audience": audience, "changes": len(lines)})
    return b"".join(line + b"\n" for line in (heading.encode(), *lines))


def _change(line: bytes, where: str) -> Change:
    checksum = _SUM.search(line)
    if not checksum or zlib.crc32(line[: checksum.start()]) != int(checksum[1], 16):
        raise invalid("it does not match its checksum")
    try:
        given = json.loads(line)
        uid, epoch, body = bytes.fromhex(given["uid"]), given["epoch"], given["body"]
        if len(uid) != 16 or type(epoch) is not int or not isinstance(body, dict):
            raise ValueError(uid)
        event = Event(given["event"])
        if not 0 <= epoch <= LAST_EPOCH or (epoch == LAST_EPOCH) != (event is Event.PURGED):
            raise ValueError(epoch)
        return Change(uid, event, epoch, given["writer"], given["owner"], body, where=where)
    except (ValueError, TypeError, KeyError, RecursionError):
        raise invalid("it is not a change as vecmem writes them") from None


def _half_written(name: str) -> VecmemError:
    return VecmemError(
        "half_written",
        f"{name} is only partly there",
        "the rest is read once it has arrived; if it never does, delete the file and run"
        " `vecmem sync --full` where it was written",
    )


def damaged(where: str, cause: str) -> VecmemError:
    return VecmemError(
        "damaged_record",
        f"{where} is damaged: {cause}",
        "put back the file as it was, or delete it and run `vecmem sync --full` where it was written",
    )


def read(data: bytes, name: str) -> Contents:
    """Git or an editor may have changed the ends of its lines."""
    data = data.removeprefix(_BOM)
    first, *lines = [line for line in map(bytes.strip, data.split(b"\n")) if line] or [b""]
    try:
        heading = json.loads(first)
        version = heading["vecmem"]
        if version > FORMAT:
            return Contents(None, [], [newer_format(name, version)], is_whole=False)
        audience, count = Audience(heading["audience"]), int(heading["changes"])
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        if b"\n" not in data and b'{"vecmem":'.startswith(first[:10].rstrip(b"\0")):
            return Contents(None, [], [_half_written(name)], is_whole=False)
        cause = f"it does not begin as vecmem's files do, but with {quoted(first[:30].decode(errors='replace'))}"
        return Contents(None, [], [damaged(name, cause)], is_whole=False)
    found: list[tuple[bytes, Change | None]] = []
    problems, is_whole = [], len(lines) >= count
    for number, line in enumerate(lines, 2):
        where = f"{name}, line {number},"
        try:
            found.append((line, _change(line, where)))
        except VecmemError as error:
            found.append((line, None))
            if number > len(lines) and not data.endswith(b"\n"):
                is_whole = False
            else:
                problems.append(damaged(where, error.message))
    return Contents(
        audience, found, problems + ([] if is_whole else [_half_written(name)]), is_whole
    )
