"""The word lists that the judge reads."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class Lexicon:
    negations: frozenset[str]


@cache
def load_lexicon(user_folder: Path | None) -> Lexicon:
    return Lexicon(frozenset({"not", "never", "no"}))
