"""Text to unit vectors."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from vecmem_models.errors import ModelError
from vecmem_models.folder import ModelFolder
from vecmem_models.runtime import Matrix, Runtime


def pool(tokens: Matrix, mask: NDArray[np.int64], mode: str) -> Matrix:
    """One vector per text from its tokens' vectors, as sentence-transformers defines each mode."""
    weights = mask.astype(np.float32)
    if mode == "cls":
        return tokens[:, 0]
    if mode == "lasttoken":
        return np.asarray(tokens[np.arange(len(tokens)), mask.sum(axis=1) - 1])
    if mode == "max":
        return np.asarray(np.where(mask[:, :, None] > 0, tokens, -np.inf).max(axis=1), np.float32)
    if mode == "weightedmean":
        weights *= np.arange(1, mask.shape[1] + 1, dtype=np.float32)
    elif mode not in ("mean", "mean_sqrt_len_tokens"):
        raise ModelError(f"the pooling mode {mode!r} is not supported")
    total = np.maximum(weights.sum(axis=1, keepdims=True), 1)
    divisor = np.sqrt(total) if mode == "mean_sqrt_len_tokens" else total
    return np.asarray(np.einsum("btd,bt->bd", tokens, weights) / divisor, np.float32)


class Embedder:
    """A loaded embedding model. Safe to share between threads."""

    def __init__(self, folder: ModelFolder) -> None:
        self.folder = folder
        self._runtime = Runtime(folder)

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Matrix:
        """One unit vector per text, in order."""
        prefix = self.folder.query_prefix if query else self.folder.document_prefix
        vectors = self._runtime.run([prefix + text for text in texts], self._pooled)
        norms = np.linalg.norm(vectors, axis=1, keepdims=True)
        if not (np.isfinite(norms).all() and norms.all()):
            # Such a vector would rank first for every query.
            raise ModelError(f"the model in {self.folder.path} gave a zero or NaN vector")
        return np.asarray(vectors / norms, np.float32)

    def _pooled(self, output: Matrix, mask: NDArray[np.int64]) -> Matrix:
        if output.ndim == 2:  # the graph has pooled already
            return output
        parts = [pool(output, mask, mode) for mode in self.folder.pooling.split("+")]
        return parts[0] if len(parts) == 1 else np.hstack(parts)
