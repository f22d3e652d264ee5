"""Measure what a model's cosines mean, since 0.6 is a match for one and noise for another."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import numpy as np

from vecmem_models.embedder import Embedder
from vecmem_models.folder import read_json


class Calibration(NamedTuple):
    """`baseline` is the usual cosine of unrelated texts, and `threshold` one they seldom reach."""

    dimensions: int
    baseline: float
    threshold: float
    multilingual: bool
    centre: list[float]


def probes() -> dict[str, list[str]]:
    """Sentences written for this purpose: notes, unrelated prompts, and translated notes."""
    return dict(read_json(Path(__file__).with_name("probes.json")))


def calibrate(embedder: Embedder) -> Calibration:
    texts = probes()
    notes = embedder.embed(texts["notes"])
    unrelated = embedder.embed(texts["unrelated"], query=True) @ notes.T
    translated = embedder.embed(texts["translations"])
    found = (translated @ notes.T).argmax(axis=1) == np.arange(len(translated))
    multilingual = bool(found.mean() >= 0.75)
    return Calibration(
        dimensions=notes.shape[1],
        baseline=round(float(unrelated.mean()), 3),
        threshold=round(float(unrelated.mean() + 4.5 * unrelated.std()), 3),
        multilingual=multilingual,
        centre=(np.vstack([notes, translated]) if multilingual else notes).mean(axis=0).tolist(),
    )
