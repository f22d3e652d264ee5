"""`model list`, `add`, `use` and `remove`."""

from __future__ import annotations

from typing import NamedTuple

from vecmem.archive import folder
from vecmem.core.config import save_setting
from vecmem.core.errors import VecmemError, invalid
from vecmem.core.locks import lock
from vecmem.core.records import Place, Progress
from vecmem.embedding import pending
from vecmem.store import chunks, meta, staging
from vecmem.workspace.model import Model, activate, measure, model_errors, stored_model
from vecmem.workspace.workspace import Workspace
from vecmem_models import catalogue, installed
from vecmem_models.catalogue import Role
from vecmem_models.errors import ModelError
from vecmem_models.locate import canonical, locate


class ModelEntry(NamedTuple):
    """`active`: this store embeds with it, judges with it (nli), or can rerank with it."""

    name: str
    role: Role
    source: str
    installed: bool
    active: bool
    about: str


class Switched(NamedTuple):
    """The store's model now, and how many passages were embedded again."""

    model: str
    embedded: int
    notices: list[str]


def _on_disk(name: str) -> bool:
    try:
        locate(name)
    except ModelError:
        return False
    return True


def list_models(workspace: Workspace) -> list[ModelEntry]:
    with workspace.db.read() as sql:
        stored = stored_model(sql)
    current = stored.name if stored else catalogue.DEFAULT.name
    known = {current: (Role.EMBEDDING, current, "")}
    with model_errors():
        known |= {model.name: (model.role, model.name, model.how) for model in installed.every()}
    known |= {
        entry.name: (entry.role, entry.repo, entry.about) for entry in catalogue.CATALOGUE.values()
    }
    entries = []
    for name in dict.fromkeys([*catalogue.CATALOGUE, *known]):
        (role, source, about), ready = known[name], _on_disk(name)
        judging = ready and (role is Role.RERANK or workspace.config.use_nli)
        active = name == current if role is Role.EMBEDDING else judging
        entries.append(ModelEntry(name, role, source, installed=ready, active=active, about=about))
    return entries


def _entry(workspace: Workspace, name: str) -> ModelEntry | None:
    return next((entry for entry in list_models(workspace) if entry.name == name), None)


def _named(workspace: Workspace, name: str) -> str:
    if not name.strip():
        raise invalid("the model's name is blank", "see `vecmem model list`")
    beside = workspace.folder / name
    return canonical(str(beside) if beside.is_dir() and not catalogue.lookup(name) else name)


def add_model(workspace: Workspace, name: str, progress: Progress | None) -> ModelEntry:
    from vecmem_models.adding import add

    name = _named(workspace, name)
    with model_errors():
        if name == catalogue.DEFAULT.name:
            locate(name, download=True)
        elif add(name, lambda step: progress(step, 0, None) if progress else None).role is Role.NLI:
            save_setting(workspace.db.path.parent, "use_nli", True)
    return next(entry for entry in list_models(workspace) if entry.name == name)


def remove_model(workspace: Workspace, name: str) -> ModelEntry:
    name = _named(workspace, name)
    entry = _entry(workspace, name)
    if entry and entry.role is Role.EMBEDDING and entry.active:
        raise VecmemError(
            "in_use", f"{name} is this store's model", "switch first with `vecmem model use NAME`"
        )
    if name == catalogue.DEFAULT.name:
        raise invalid("the default model stays: new stores start with it")
    if not (
        entry and (installed.find(name) or (entry.role is Role.NLI and workspace.config.use_nli))
    ):
        raise VecmemError(
            "not_found", f"the model {name} has not been added", "see `vecmem model list`"
        )
    if entry.role is Role.NLI:
        save_setting(workspace.home, "use_nli", False)
    if installed.find(name):
        installed.remove(name)
    return entry._replace(installed=False, active=False)


def _stage(workspace: Workspace, model: Model, progress: Progress | None) -> int:
    """Embed every plain chunk beside the old vectors, which go on serving recall."""
    with workspace.db.write() as sql:
        staging.begin(sql, model.info.fingerprint)
        due = staging.missing(sql)
        total = chunks.count(sql, Place.HOT, Place.ARCHIVED, Place.PENDING)
    for start in range(0, len(due), pending.BATCH):
        if progress:
            progress("Embedding", total - len(due) + start, total)
        with workspace.db.read() as sql:
            pieces = chunks.by_keys(sql, due[start : start + pending.BATCH])
            texts = pending.texts_of(sql, pieces)
        vectors = model.embed(texts) if texts else []
        with workspace.db.write(durable=False) as sql:
            staging.add(sql, dict(zip((chunk.key for chunk in pieces), vectors, strict=True)))
    return len(due)


def _swap(workspace: Workspace, model: Model, centre: bytes, progress: Progress | None) -> None:
    """One transaction changes every vector; the cold ones then go back to the archive."""
    from vecmem.archive.packing import archive_memories

    with folder.changing(workspace, 600):
        with workspace.db.write() as sql:
            cold = sorted(
                key for key, place in chunks.places(sql).items() if place is Place.ARCHIVED
            )
            staging.promote(sql)
            chunks.rebuild_words(sql)
            activate(sql, model.info, centre)
        archive_memories(workspace, cold, progress)
    workspace.db.vacuum(min(workspace.db.wait, 2))
    workspace.db.checkpoint(min(workspace.db.wait, 2))


def use_model(workspace: Workspace, name: str, progress: Progress | None) -> Switched:
    name, notices = _named(workspace, name), list[str]()
    entry = catalogue.lookup(name)
    if entry and entry.role is not Role.EMBEDDING:
        raise invalid(
            f"{name} makes no embeddings", f"`vecmem model add {name}` is all that it needs"
        )
    if not _on_disk(name):
        add_model(workspace, name, progress)
    with model_errors():
        model, centre = measure(name, locate(name))
    embedded = 0
    with lock(workspace.db.path.parent, "model", 0, "switching this store's model"):
        with workspace.db.write() as sql:
            stored = stored_model(sql)
            if same := stored and stored.fingerprint == model.info.fingerprint:
                staging.begin(sql, None)
                meta.put(sql, meta.MODEL, stored._replace(name=name).to_json())
        if not same:
            embedded = _stage(workspace, model, progress)
            _swap(workspace, model, centre, progress)
    pending.embed_pending(workspace, notices, progress)
    return Switched(name, embedded, notices)
