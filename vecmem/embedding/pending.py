"""Give pending chunks their vectors. Text is already safe, so this can stop at any point."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from vecmem.core.errors import VecmemError
from vecmem.core.locks import try_lock
from vecmem.core.records import SEALED, Place, Progress
from vecmem.embedding import pieces
from vecmem.store import chunks, memories
from vecmem.store.chunks import Chunk
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.workspace.model import Model, is_active
from vecmem.workspace.workspace import Workspace
from vecmem_models.errands import Errand

BATCH = 512  # chunks to a transaction
_AT_ONCE = 20_000  # characters; a longer text is left to the batches, which show progress


def texts_of(sql: Sql, wanted: Sequence[Chunk]) -> list[str]:
    return pieces.texts(memories.by_keys(sql, {chunk.memory for chunk in wanted}), wanted)


def _keep(
    workspace: Workspace, model: Model, due: list[Chunk], vectors: list[bytes], short_wait: bool
) -> bool:
    """False if another process has switched models meanwhile."""
    with workspace.db.write(short_wait=short_wait, durable=False) as sql:
        if active := is_active(sql, model.info.fingerprint):
            chunks.make_hot(sql, dict(zip([chunk.key for chunk in due], vectors, strict=True)))
    return active


def embed_chunks(
    workspace: Workspace,
    model: Model,
    keys: Sequence[int],
    progress: Progress | None = None,
    *,
    short_wait: bool = False,
) -> None:
    for start in range(0, len(keys), BATCH):
        with workspace.db.read() as sql:
            batch = chunks.by_keys(sql, keys[start : start + BATCH])
            due = [chunk for chunk in batch if chunk.place == Place.PENDING]
            texts = texts_of(sql, due)
        if due and not _keep(workspace, model, due, model.embed(texts), short_wait):
            return
        if progress:
            progress("Embedding", min(start + BATCH, len(keys)), len(keys))


def embed_memories(
    workspace: Workspace, model: Model, keys: Iterable[int], progress: Progress | None = None
) -> None:
    with workspace.db.read() as sql:
        due = [chunk.key for chunk in chunks.of_memories(sql, keys) if chunk.place == Place.PENDING]
    embed_chunks(workspace, model, due, progress if len(due) > BATCH else None)


class HeadStart:
    """A new memory is embedded on another core, while its text is written and synced to disk."""

    def __init__(self, model: Model, draft: Row) -> None:
        own = pieces.Pieces(draft)
        self._model, self._texts = model, [own.text(*span) for span in own.spans()]
        self._vectors = Errand(model.embed, self._texts)

    def finish(self, workspace: Workspace, memory: int) -> None:
        """The vectors go by their texts, since another process may have edited it by now."""
        embedded = dict(zip(self._texts, self._vectors.result(), strict=True))
        with workspace.db.write(durable=False) as sql:
            due = [c for c in chunks.of_memories(sql, [memory]) if c.place == Place.PENDING]
            if is_active(sql, self._model.info.fingerprint):
                pairs = zip(due, texts_of(sql, due), strict=True)
                chunks.make_hot(sql, {c.key: embedded[t] for c, t in pairs if t in embedded})


def head_start(model: Model | None, draft: Row) -> HeadStart | None:
    is_due = draft.privacy not in SEALED and len(draft.text) <= _AT_ONCE
    return HeadStart(model, draft) if model and is_due else None


def may_wait(workspace: Workspace) -> bool:
    """A quick look. Whether a sealed chunk has its vector is known only once it is decrypted."""
    with workspace.db.connection() as sql:
        return chunks.any_in(sql, Place.PENDING, Place.SEALED)


def _sealed_wait(sql: Sql, workspace: Workspace) -> bool:
    if not chunks.any_in(sql, Place.SEALED):
        return False
    from vecmem.embedding.sealed import sealed_index

    index = sealed_index(sql, workspace, private=True)
    return bool(index and index.unembedded)


def _embed_sealed(workspace: Workspace, model: Model, limit: int | None) -> None:
    from vecmem.embedding.sealed import embed_sealed

    embed_sealed(workspace, model, limit, short_wait=limit is not None)


def embed_pending(
    workspace: Workspace, notices: list[str], progress: Progress | None = None
) -> None:
    """Embed all that waits. Whatever stops it becomes a notice."""
    with workspace.db.read() as sql:
        due, sealed = chunks.keys_in_place(sql, Place.PENDING), _sealed_wait(sql, workspace)
    if (due or sealed) and (model := workspace.model(notices)):
        try:
            with try_lock(workspace.home, "embedding"):
                embed_chunks(workspace, model, due, progress)
                if sealed:
                    _embed_sealed(workspace, model, None)
        except VecmemError as error:
            notices.append(left_pending(error))


def catch_up(workspace: Workspace, model: Model, limit: int = BATCH) -> None:
    """Embed a little of what waits, unless another process is at it or holds the store."""
    with workspace.db.read() as sql:
        due, sealed = chunks.keys_in_place(sql, Place.PENDING, limit), _sealed_wait(sql, workspace)
    if not (due or sealed):
        return
    try:
        with try_lock(workspace.home, "embedding") as alone:
            if alone:
                embed_chunks(workspace, model, due, short_wait=True)
            if sealed:
                _embed_sealed(workspace, model, limit)
    except VecmemError:
        return  # they stay pending, and the caller reports that


def left_pending(error: VecmemError) -> str:
    return f"the text is stored, but embedding must wait for a later command: {error.message}"
