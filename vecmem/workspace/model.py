"""The one embedding model whose vectors a store holds."""

from __future__ import annotations

import json
import threading
import time
from array import array
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from vecmem.core.errors import VecmemError
from vecmem.core.records import Place
from vecmem.store import chunks, extension, memories, meta, vectors
from vecmem.store.database import Database, Sql
from vecmem.text.scripts import latin_share
from vecmem_models import catalogue
from vecmem_models.errors import ModelError

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from vecmem_models.embedder import Embedder
    from vecmem_models.folder import ModelFolder
    from vecmem_models.pairs import PairScorer

# Ranking and relevance are set on the default model's cosines; others are mapped onto them.
BASELINE, THRESHOLD = 0.03, 0.30
RETRY_DOWNLOAD_SECONDS = 300


class ModelInfo(NamedTuple):
    """What the store remembers of its model. vecmem_models/calibration.py explains the figures."""

    name: str
    fingerprint: str
    dimensions: int
    baseline: float
    threshold: float
    multilingual: bool

    def to_json(self) -> str:
        return json.dumps(self._asdict())

    @property
    def stretch(self) -> float:
        return (THRESHOLD - BASELINE) / max(self.threshold - self.baseline, 0.01)

    def scale(self) -> Callable[[float], float]:
        """What puts a cosine on the default model's scale."""
        baseline, stretch = self.baseline, self.stretch
        return lambda cosine: min(1.0, BASELINE + (cosine - baseline) * stretch)

    def similarity(self, cosine: float) -> float:
        return self.scale()(cosine)


class Model(NamedTuple):
    """A model that is ready to embed."""

    info: ModelInfo
    embedder: Embedder
    notice: str = ""

    def embed(self, texts: Sequence[str], *, query: bool = False) -> list[bytes]:
        with model_errors():
            return [vector.tobytes() for vector in self.embedder.embed(texts, query=query)]


@contextmanager
def model_errors() -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise VecmemError("no_model", error.message, error.hint) from error


@lru_cache(maxsize=4)
def _from_json(stored: str) -> ModelInfo:
    return ModelInfo(**json.loads(stored))


def stored_model(sql: Sql) -> ModelInfo | None:
    stored = meta.get(sql, meta.MODEL)
    return _from_json(stored) if stored else None


def is_active(sql: Sql, fingerprint: str | None) -> bool:
    """Checked in the transaction that uses a vector: another process may have switched."""
    stored = stored_model(sql)
    return stored is not None and stored.fingerprint == fingerprint


def multilingual_advice(sql: Sql) -> list[str]:
    """A notice, if much of what was stored lately is in a script that the model cannot read."""
    stored = stored_model(sql)
    recent = memories.recent_openings(sql, 100) if stored and not stored.multilingual else []
    unreadable = sum(latin_share(text) < 0.5 for text in recent)
    if unreadable < max(5, len(recent) / 4):
        return []
    return [
        f"{unreadable} of the newest {len(recent)} memories are in a script that this model cannot read,"
        " and are found only by keyword: `vecmem model use multilingual` finds them by meaning"
    ]


def measure(name: str, folder: ModelFolder) -> tuple[Model, bytes]:
    """Load a model that is new to the store; also gives the centre of its vectors."""
    from vecmem_models.calibration import calibrate
    from vecmem_models.embedder import Embedder

    embedder = Embedder(folder)
    found = calibrate(embedder)
    if folder.weights == catalogue.DEFAULT_WEIGHTS:
        found = found._replace(baseline=BASELINE, threshold=THRESHOLD)
    info = ModelInfo(
        name,
        folder.fingerprint,
        found.dimensions,
        found.baseline,
        found.threshold,
        found.multilingual,
    )
    return Model(info, embedder), array("f", found.centre).tobytes()


def require_loadable(folder: ModelFolder) -> None:
    """A damaged model has another fingerprint too, but the remedy is not the same."""
    from vecmem_models.embedder import Embedder

    Embedder(folder)


def activate(sql: Sql, info: ModelInfo, centre: bytes) -> None:
    """Make this the store's model. No other model's vectors may be left."""
    meta.put(sql, meta.MODEL, info.to_json())
    meta.put(sql, meta.CENTRE, centre)
    vectors.rebuild(sql)


def _has_vectors(sql: Sql) -> bool:
    return chunks.any_in(sql, Place.HOT, Place.ARCHIVED)


class ModelSlot:
    """Loads the store's model once, and again if another process switches it."""

    def __init__(self, named: str | None, download: bool) -> None:
        self._named = named
        self._download = download
        self._lock = threading.Lock()
        self._loaded: Model | None = None
        self._failure: tuple[float, ModelError] | None = None
        self._scorers: dict[str, PairScorer] = {}

    def get(self, db: Database, *, download: bool = True) -> Model:
        """Raises VecmemError when there is no usable model."""
        with self._lock, model_errors():
            with db.connection() as sql:
                stored = stored_model(sql)
            if self._loaded is None or self._loaded.info != stored:
                self._loaded = self._load(db, stored, download and self._download)
            return self._loaded

    def open_ahead(self, db: Database) -> None:
        with db.connection() as sql:
            stored = stored_model(sql)
        if stored:
            with suppress(ModelError):  # `get` will say what is wrong
                folder = self._locate(self.wanted(stored), download=False)
                if folder.fingerprint == stored.fingerprint:
                    from vecmem_models.sessions import open_ahead

                    open_ahead(folder)

    @property
    def loaded(self) -> Model | None:
        """The one that was last used, which another process may have replaced since."""
        return self._loaded

    def wanted(self, stored: ModelInfo | None) -> str:
        """The name of the model to load: the one asked for, else the store's, else the default."""
        from vecmem_models.locate import canonical

        if self._named:
            return canonical(self._named)
        return stored.name if stored else catalogue.DEFAULT.name

    def unattached(self) -> Model:
        """A model for texts that are in no store."""
        name = self.wanted(stored=None)
        with model_errors():
            return self._loaded or measure(name, self._locate(name, download=False))[0]

    def scorer(self, name: str) -> PairScorer:
        """The catalogue's `nli` or `rerank`, once it has been added."""
        from vecmem_models.locate import locate

        with self._lock, model_errors():
            if name not in self._scorers:
                folder = locate(name)
                from vecmem_models.pairs import PairScorer

                self._scorers[name] = PairScorer(folder)
            return self._scorers[name]

    def _locate(self, name: str, download: bool) -> ModelFolder:
        from vecmem_models.locate import locate

        if self._failure and time.monotonic() - self._failure[0] < RETRY_DOWNLOAD_SECONDS:
            download = False
        try:
            return locate(name, download=download)
        except ModelError as error:
            if download:
                self._failure = time.monotonic(), error
            elif self._failure and name == catalogue.DEFAULT.name:
                raise self._failure[1] from None
            raise

    def _load(self, db: Database, stored: ModelInfo | None, download: bool) -> Model:
        with db.connection() as sql:
            extension.require(sql)
        name = self.wanted(stored)
        folder = self._locate(name, download)
        from vecmem_models.embedder import Embedder

        if stored and stored.fingerprint == folder.fingerprint:
            return Model(stored, Embedder(folder))
        with db.read() as sql:
            free = not _has_vectors(sql)
        if free:
            model, centre = measure(name, folder)
            with db.write(short_wait=True) as sql:
                if not _has_vectors(sql) and stored_model(sql) == stored:
                    activate(sql, model.info, centre)
                stored = stored_model(sql)
            if stored and stored.fingerprint == folder.fingerprint:
                return model._replace(info=stored)
        problem = f"{name} is not the model that made this store's vectors"
        remedy = f"run `vecmem model use {name}` to embed them again"
        try:
            require_loadable(folder)
        except ModelError as error:
            problem, remedy = error.message, error.hint
        if stored and stored.name != name:
            own = self._locate(stored.name, download)
            if own.fingerprint == stored.fingerprint:
                return Model(
                    stored, Embedder(own), f"{problem}, so {stored.name} is used; {remedy}"
                )
        raise ModelError(problem, remedy)
