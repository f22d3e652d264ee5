"""Cross-encoders, which read two texts together."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from vecmem_models.errors import ModelError
from vecmem_models.folder import ModelFolder, read_json
from vecmem_models.runtime import Matrix, Runtime

Pairs = Sequence[tuple[str, str]]
_LABELS = ("contradiction", "entailment", "neutral")


class PairScorer:
    """A loaded cross-encoder. Safe to share between threads."""

    def __init__(self, folder: ModelFolder) -> None:
        self._runtime = Runtime(folder)
        labels = read_json(folder.path / "config.json").get("id2label", {})
        self._columns = {str(label).lower(): int(column) for column, label in labels.items()}

    def logits(self, pairs: Pairs) -> Matrix:
        return self._runtime.run(pairs, lambda output, mask: output)

    def relevance(self, pairs: Pairs) -> list[float]:
        """How well each second text answers its first, as a logit."""
        return [float(row[0]) for row in self.logits(pairs)] if pairs else []

    def inference(self, pairs: Pairs) -> list[tuple[float, float, float]]:
        """For each pair, the probabilities of contradiction, entailment and neither."""
        if not self._columns.keys() >= set(_LABELS):
            raise ModelError(f"the model's labels are not {', '.join(_LABELS)}")
        if not pairs:
            return []
        logits = self.logits(pairs)[:, [self._columns[label] for label in _LABELS]]
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return [(a, b, c) for a, b, c in (odds / odds.sum(axis=1, keepdims=True)).tolist()]
