"""Write and read one Parquet file: a row for each chunk."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from vecmem.core.errors import VecmemError
from vecmem.core.home import replacing

GROUP_ROWS = 2_048  # what a scan holds in memory at once
Batch = tuple[NDArray[np.int64], NDArray[np.float32]]
_TYPES = {
    "id": pa.string(),
    "project": pa.string(),
    "text": pa.string(),
    "offset": pa.int32(),
    "kind": pa.string(),
    "created_at": pa.timestamp("us", "UTC"),
    "tags": pa.list_(pa.string()),
    "thread": pa.string(),
    "speaker": pa.string(),
    "source": pa.string(),
    "importance": pa.float64(),
    "model": pa.string(),
    "chunk": pa.int64(),
}


def _unreadable(path: Path, cause: object) -> VecmemError:
    return VecmemError("corrupt", f"cannot read {path}: {cause}", "run `vecmem check --repair`")


@contextmanager
def _opened(path: Path, model: str) -> Iterator[Any]:
    try:
        with pq.ParquetFile(os.fspath(path), page_checksum_verification=True) as file:
            if (file.schema_arrow.metadata or {}).get(b"vecmem.model") != model.encode():
                raise ValueError("it holds another model's vectors")
            yield file
    except FileNotFoundError:
        raise _unreadable(path, "the file is missing") from None
    except (OSError, ValueError, KeyError, pa.ArrowException) as error:
        raise _unreadable(path, error) from error


def read(path: Path, model: str, wanted: Sequence[int] | None = None) -> Iterator[Batch]:
    """Chunk keys and their vectors, a group at a time; only groups with a `wanted` key, if given."""
    with _opened(path, model) as file:
        for group in range(file.num_row_groups):
            keys = _values(file, group, "chunk", np.int64)
            if wanted is None or np.isin(keys, wanted).any():
                yield keys, _values(file, group, "vector", np.float32).reshape(len(keys), -1)


def cosines(path: Path, model: str, queries: NDArray[np.float32], rounded: bool) -> Iterator[Batch]:
    """Chunk keys, and their cosines with each query.

    The `rounded` vectors are read several times as quickly, and move a cosine by about 0.0004.
    Files of schema 1 have none.
    """
    with _opened(path, model) as file:
        rounded = rounded and "rounded" in file.schema_arrow.names
        name, dtype = ("rounded", np.int8) if rounded else ("vector", np.float32)
        for group in range(file.num_row_groups):
            keys = _values(file, group, "chunk", np.int64)
            matrix = _values(file, group, name, dtype).reshape(len(keys), -1)
            found = np.einsum("cd,qd->cq", matrix, queries)
            if rounded:
                found *= _values(file, group, "step", np.float32)[:, None]
            yield keys, found


def read_texts(path: Path) -> list[str]:
    try:
        with pq.ParquetFile(os.fspath(path)) as file:
            return list(file.read(["text"], use_threads=False).column(0).to_pylist())
    except (OSError, ValueError, KeyError, pa.ArrowException) as error:
        raise _unreadable(path, error) from error


def described(path: Path) -> Iterator[dict[str, Any]]:
    """Each row without its vector, whatever the model."""
    try:
        with pq.ParquetFile(os.fspath(path), page_checksum_verification=True) as file:
            for group in range(file.num_row_groups):
                yield from file.read_row_group(group, list(_TYPES), use_threads=False).to_pylist()
    except (OSError, ValueError, KeyError, pa.ArrowException) as error:
        raise _unreadable(path, error) from error


def _values(file: Any, group: int, name: str, dtype: type[Any]) -> NDArray[Any]:
    # Through the buffer: `to_numpy` imports pandas wherever that is installed.
    column = file.read_row_group(group, [name], use_threads=False).column(0).chunk(0)
    flat = column.flatten() if name == "vector" else column
    each = flat.type.byte_width // np.dtype(dtype).itemsize
    values = np.frombuffer(flat.buffers()[1], dtype, each * (flat.offset + len(flat)))
    return values[each * flat.offset :]


def _array(type: Any, values: NDArray[Any]) -> Any:
    return pa.Array.from_buffers(type, len(values), [None, pa.py_buffer(values)])


def _vector_columns(matrix: NDArray[np.float32]) -> dict[str, Any]:
    """Each vector; and again as a signed byte for each number, counted in its own `step`."""
    steps = np.abs(matrix).max(axis=1) / np.float32(127)
    with np.errstate(invalid="ignore"):  # a damaged vector is for `check` to report
        rounded = np.rint(matrix / steps[:, None]).astype(np.int8)
    numbers, dimensions = _array(pa.float32(), matrix.ravel()), matrix.shape[1]
    return {
        "vector": pa.FixedSizeListArray.from_arrays(numbers, dimensions),
        "rounded": _array(pa.binary(dimensions), rounded),
        "step": _array(pa.float32(), steps),
    }


def write(
    path: Path, rows: Sequence[Mapping[str, Any]], vectors: Sequence[bytes], model: str
) -> None:
    """The file gets its name only when it is on disk and has been read back whole."""
    packed = b"".join(vectors)
    columns = {name: pa.array([row[name] for row in rows], type) for name, type in _TYPES.items()}
    columns |= _vector_columns(np.frombuffer(packed, np.float32).reshape(len(vectors), -1))
    table = pa.table(columns, metadata={"vecmem.model": model})
    with replacing(path) as draft:
        with draft.open("wb") as file:
            # The vectors are left uncompressed, since floats do not shrink.
            pq.write_table(
                table,
                file,
                row_group_size=GROUP_ROWS,
                compression=dict.fromkeys([*_TYPES, "tags.list.element"], "zstd"),
                use_dictionary=["project", "kind", "thread", "speaker", "source", "model"],
                write_page_checksum=True,
            )
            file.flush()
            os.fsync(file.fileno())
        batches = list(read(draft, model))
        keys = [key for batch, _ in batches for key in batch.tolist()]
        content = b"".join(matrix.tobytes() for _, matrix in batches)
        if keys != [row["chunk"] for row in rows] or content != packed:
            raise VecmemError("io_error", f"{path} did not read back as written", "check the disk")
