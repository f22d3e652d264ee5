"""The hot index: sign bits in sqlite-vec to find candidates, and float32 rows to score them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

from vecmem.store import meta
from vecmem.store.database import Sql, column, keys_json, one, rows

_PAGE = 2_000
# The stored bits have the order within a byte that sqlite-vec's own quantiser does not.
_FIRST_BIT_HIGHEST = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def sign_bits(sql: Sql, vectors: Sequence[bytes]) -> list[bytes]:
    """Some models put all vectors in a narrow cone, so signs are taken around its centre."""
    centre = meta.get(sql, meta.CENTRE)
    padding = bytes(-len(centre) % 32)  # to whole bytes of bits
    query = "SELECT vec_quantize_binary(vec_sub(?, ?))"
    found = sql.executemany(query, [(vector + padding, centre + padding) for vector in vectors])
    return [bits.translate(_FIRST_BIT_HIGHEST) for (bits,) in found]


def sound(sql: Sql, vectors: dict[int, bytes], dimensions: int) -> list[int]:
    """The keys of those that have the right size, and unit length."""
    origin = bytes(4 * dimensions)
    sized = [(key, vector, origin) for key, vector in vectors.items() if len(vector) == len(origin)]
    found = sql.executemany("SELECT ? WHERE abs(vec_distance_l2(?, ?) - 1) < 0.01", sized)
    return [key for (key,) in found]


def labels(sql: Sql, chunks: Iterable[int]) -> dict[int, tuple[int, int]]:
    """What the index holds of each chunk besides its bits: its project, and whether it is a turn."""
    query = """SELECT c.key, m.project, m.thread IS NOT NULL FROM chunks c JOIN memories m ON m.key = c.memory
        WHERE c.key IN (SELECT value FROM json_each(?))"""
    return {key: (project, turn) for key, project, turn in rows(sql, query, (keys_json(chunks),))}


def _index(sql: Sql, vectors: dict[int, bytes]) -> None:
    labelled, bits = labels(sql, vectors), sign_bits(sql, list(vectors.values()))
    sql.executemany(
        "INSERT INTO hot_index (rowid, bits, project, turn) VALUES (?, vec_bit(?), ?, ?)",
        [(key, signs, *labelled[key]) for key, signs in zip(vectors, bits, strict=True)],
    )


def add(sql: Sql, vectors: dict[int, bytes]) -> None:
    sql.executemany("INSERT INTO vectors VALUES (?, ?)", list(vectors.items()))
    _index(sql, vectors)


def remove(sql: Sql, chunks: Sequence[int]) -> None:
    if chunks:
        sql.executemany("DELETE FROM hot_index WHERE rowid = ?", [(key,) for key in chunks])
        sql.executemany("DELETE FROM vectors WHERE chunk = ?", [(key,) for key in chunks])
        meta.new_hot_edition(sql)


def count(sql: Sql) -> int:
    return int(one(sql, "SELECT count(*) FROM vectors"))


def keys_after(sql: Sql, after: int) -> list[int]:
    query = "SELECT chunk FROM vectors INDEXED BY vectors_to_count WHERE chunk > ? ORDER BY chunk"
    return column(sql, query, (after,))


def fetch(sql: Sql, chunks: Iterable[int]) -> dict[int, bytes]:
    query = "SELECT chunk, vector FROM vectors WHERE chunk IN (SELECT value FROM json_each(?))"
    return dict(rows(sql, query, (keys_json(chunks),)))


def page(sql: Sql, after: int) -> dict[int, bytes]:
    query = "SELECT chunk, vector FROM vectors WHERE chunk > ? ORDER BY chunk LIMIT ?"
    return dict(rows(sql, query, (after, _PAGE)))


def empty_index(sql: Sql) -> None:
    centre = meta.get(sql, meta.CENTRE)
    if centre is None:
        return
    meta.new_hot_edition(sql)
    bits = math.ceil(len(centre) / 32) * 8  # one for each float32, in whole bytes
    sql.execute("DROP TABLE IF EXISTS hot_index")
    # Notes have a partition of their own, so that they can be searched without the chatter.
    columns = f"turn integer partition key, bits bit[{bits}], project integer"
    sql.execute(f"CREATE VIRTUAL TABLE hot_index USING vec0 ({columns})")


def rebuild(sql: Sql) -> None:
    """Make the bit index anew from the float rows: sqlite-vec frees no space on a delete."""
    empty_index(sql)
    after = 0
    while vectors := page(sql, after):
        _index(sql, vectors)
        after = max(vectors)
