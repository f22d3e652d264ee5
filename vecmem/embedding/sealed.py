"""Sealed memories are in no index on disk: they are decrypted once and searched in memory."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from vecmem.core.errors import VecmemError
from vecmem.embedding.pieces import texts
from vecmem.privacy import gate
from vecmem.privacy.vault import Vault
from vecmem.store import chunks, memories, meta
from vecmem.store.database import Sql
from vecmem.store.search import Found
from vecmem.workspace.model import Model, is_active, stored_model
from vecmem.workspace.workspace import Workspace

_BATCH = 512


class SealedIndex:
    """The terms, speakers and vectors of the sealed chunks. It never changes once made.

    Without `private` it lacks P0, whose words would otherwise show in the scores of other memories.
    """

    def __init__(self, sql: Sql, vault: Vault, stamp: object, private: bool) -> None:
        model, hidden = stored_model(sql), memories.at_levels(sql, gate.hidden_levels(private))
        self.stamp = stamp
        self.terms: dict[int, str] = {}
        self.unembedded: list[int] = []
        self.speakers: dict[int, str] = {}
        vectors: dict[int, bytes] = {}
        holders = defaultdict(list)
        for key, memory, sealed in chunks.sealed(sql):
            if memory in hidden:
                continue
            with suppress(VecmemError):  # `check` reports damage; one row must not stop recall
                self.terms[key], fingerprint, vector = vault.open_chunk(memory, sealed)
                if model and fingerprint == model.fingerprint:
                    vectors[key] = vector
                else:
                    self.unembedded.append(key)
                for term in set(self.terms[key].split()):
                    holders[term].append(key)
        for row in memories.sealed_rows(sql, turns_only=True):
            with suppress(VecmemError):
                if row.key not in hidden and (speaker := vault.open(row).speaker):
                    self.speakers[row.key] = speaker
        self.names = set(self.speakers.values())
        self.holders = {term: np.array(keys, np.int64) for term, keys in holders.items()}
        self.keys = np.array(list(vectors), np.int64)
        self.rows = {key: at for at, key in enumerate(vectors)}
        packed = np.frombuffer(b"".join(vectors.values()), np.float32)
        self.matrix = packed.reshape(len(vectors), model.dimensions if model else 0)

    def cosines(self, vector: bytes) -> NDArray[np.float32]:
        return np.asarray(np.einsum("cd,d->c", self.matrix, np.frombuffer(vector, np.float32)))

    def filled(self, found: Found, cosines: NDArray[np.float32] | None) -> Found:
        """A sealed chunk as it would have come from SQL, were it plain."""
        at = self.rows.get(found.chunk)
        return found._replace(
            terms=self.terms.get(found.chunk, ""),
            speaker=self.speakers.get(found.memory),
            cosine=None if cosines is None or at is None else float(cosines[at]),
        )


def sealed_index(sql: Sql, workspace: Workspace, *, private: bool) -> SealedIndex | None:
    """None if there is no key."""
    vault = workspace.keys.get(sql)
    if vault is None:
        return None
    stamp = meta.get(sql, meta.SEALED_STAMP), meta.get(sql, meta.MODEL)
    # With no P0 memory, one index serves both kinds of caller.
    private = private or not memories.at_levels(sql, gate.hidden_levels(private))
    index: SealedIndex | None = vault.indexes.get(private)
    if index is None or index.stamp != stamp:
        index = vault.indexes[private] = SealedIndex(sql, vault, stamp, private)
    return index


def embed_sealed(
    workspace: Workspace, model: Model, limit: int | None = None, *, short_wait: bool = False
) -> None:
    """Give vectors to sealed chunks that have none from this model, if the key is at hand."""
    with workspace.db.read() as sql:
        index, vault = sealed_index(sql, workspace, private=True), workspace.keys.get(sql)
    due = index.unembedded[::-1][:limit] if index else []
    for start in range(0, len(due) if vault else 0, _BATCH):
        with workspace.db.read() as sql:
            pieces = chunks.by_keys(sql, due[start : start + _BATCH])
            rows = memories.by_keys(sql, {chunk.memory for chunk in pieces})
            embedded = texts((workspace.keys.open(sql, row) for row in rows), pieces)
        vectors = model.embed(embedded) if pieces else []
        with workspace.db.write(short_wait=short_wait, durable=False) as sql:
            if not (index and vault and is_active(sql, model.info.fingerprint)):
                return
            for chunk, vector in zip(pieces, vectors, strict=True):
                sealed = vault.seal_chunk(
                    chunk.memory, index.terms[chunk.key], model.info.fingerprint, vector
                )
                chunks.reseal(sql, chunk.key, sealed)
            meta.stamp_sealed(sql)
