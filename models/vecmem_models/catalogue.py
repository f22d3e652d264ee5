"""The models that vecmem knows by name."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple


class Role(StrEnum):
    """What a model is for."""

    EMBEDDING = "embedding"
    NLI = "nli"
    RERANK = "rerank"


class Entry(NamedTuple):
    """A model on the Hugging Face hub, at a pinned revision."""

    name: str
    role: Role
    repo: str
    revision: str
    about: str


DEFAULT = Entry(
    "default",
    Role.EMBEDDING,
    "Xenova/all-MiniLM-L6-v2",
    "751bff37182d3f1213fa05d7196b954e230abad9",
    "English; small and quick",
)
DEFAULT_FILES = ("tokenizer.json", "onnx/model_quantized.onnx")
# The repository lacks sentence-transformers' configuration; this is the original model's.
DEFAULT_MAX_TOKENS = 256
DEFAULT_WEIGHTS = "d1a01313b1f98c9c"  # as folder.py digests them

_ENTRIES = (
    DEFAULT,
    Entry(
        "multilingual",
        Role.EMBEDDING,
        "ibm-granite/granite-embedding-97m-multilingual-r2",
        "d0638e6c9b1f30388df3fd3187951b547c422883",
        "many languages; slower to start",
    ),
    Entry(
        "nli",
        Role.NLI,
        "cross-encoder/nli-deberta-v3-xsmall",
        "a150876415327c80daeff35ca6f68f5ed8cf5c24",
        "a second judge of contradictions",
    ),
    Entry(
        "rerank",
        Role.RERANK,
        "cross-encoder/ms-marco-MiniLM-L6-v2",
        "233902d25c440f23af6f7d6e94d2946bac0bee0a",
        "for recall --rerank",
    ),
)
CATALOGUE = {entry.name: entry for entry in _ENTRIES}


def lookup(name: str) -> Entry | None:
    """The entry with this catalogue name or repository."""
    return next((e for e in CATALOGUE.values() if name in (e.name, e.repo)), None)
