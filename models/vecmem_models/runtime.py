"""Run a transformer in ONNX Runtime over texts or pairs of texts."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tokenizers
from numpy.typing import NDArray

from vecmem_models import sessions
from vecmem_models.errors import ModelError
from vecmem_models.folder import ModelFolder

Matrix = NDArray[np.float32]
Reduce = Callable[[Matrix, NDArray[np.int64]], Matrix]

# Small batches stay in the processor's cache, and keep the runtime's arena from growing.
BATCH_TOKENS = 384
MAX_WORKERS = 8
_MANY = 64  # inputs that are worth starting the tokenizer's own threads for


def _batches(lengths: Sequence[int]) -> list[list[int]]:
    """Indexes grouped by length, so that little of a batch is padding."""
    batches: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if not batches or (len(batches[-1]) + 1) * lengths[index] > BATCH_TOKENS:
            batches.append([])
        batches[-1].append(index)
    return batches


def _workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_WORKERS)


class Runtime:
    """A tokenizer and its model. Safe to share between threads."""

    def __init__(self, folder: ModelFolder) -> None:
        self._path = folder.path
        try:
            sessions.open_ahead(folder)
            try:
                path = str(folder.path / "tokenizer.json")
                self._tokenizer = tokenizers.Tokenizer.from_file(path)
            finally:
                self._session = sessions.take(folder)
        except Exception as error:  # both libraries raise bare exceptions
            raise ModelError(
                f"cannot load the model in {folder.path}: {str(error)[:200]}",
                "if its files are damaged, delete them and fetch the model again",
            ) from error
        self._pad = (self._tokenizer.padding or {}).get("pad_id", 0)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(folder.max_tokens)
        self._inputs = [port.name for port in self._session.get_inputs()]
        outputs = [port.name for port in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]

    def run(self, inputs: Sequence[str] | Sequence[tuple[str, str]], reduce: Reduce) -> Matrix:
        """One row per input, which `reduce` makes from a batch's output and attention mask."""
        if len(inputs) > _MANY:
            encoded = self._tokenizer.encode_batch_fast(list(inputs))
        else:
            encode = self._tokenizer.encode
            encoded = [encode(item) if isinstance(item, str) else encode(*item) for item in inputs]
        if len(encoded) == 1:
            return reduce(*self._forward(encoded))
        batches = _batches([len(encoding) for encoding in encoded])

        def run_batch(batch: list[int]) -> Matrix:
            return reduce(*self._forward([encoded[index] for index in batch]))

        if len(batches) == 1:
            parts = [run_batch(batches[0])]
        else:
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(_workers()) as pool:
                parts = list(pool.map(run_batch, batches))
        rows = np.concatenate(parts)
        return rows[np.argsort([index for batch in batches for index in batch])]

    def _forward(self, encodings: list[Any]) -> tuple[Matrix, NDArray[np.int64]]:
        width = max(1, *map(len, encodings))

        def padded(values: list[int], filler: int) -> list[int]:
            return values + [filler] * (width - len(values))

        ids, types, mask = np.array(
            [
                [padded(encoding.ids, self._pad) for encoding in encodings],
                [padded(encoding.type_ids, 0) for encoding in encodings],
                [padded(encoding.attention_mask, 0) for encoding in encodings],
            ],
            np.int64,
        )
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}
        if "position_ids" in self._inputs:
            feed["position_ids"] = np.maximum(mask.cumsum(axis=1) - 1, 0)
        try:
            (output,) = self._session.run([self._output], {n: feed[n] for n in self._inputs})
        except Exception as error:
            raise ModelError(f"the model in {self._path} failed: {str(error)[:200]}") from error
        return output, mask
