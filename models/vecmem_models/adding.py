"""Make a model ready: by its publisher's ONNX file where there is one, or else by exporting it."""

from __future__ import annotations

import importlib.util
import shutil
import tempfile
from collections.abc import Callable, Collection
from fnmatch import fnmatch
from pathlib import Path

from vecmem_models import catalogue, hub, installed
from vecmem_models.catalogue import Role
from vecmem_models.errors import ModelError
from vecmem_models.folder import ONNX_FILES, find_onnx, read_folder, read_json
from vecmem_models.installed import Installed

_SETTINGS = ("*.json", "*.txt", "*.model")
_PLAIN_MODULES = ("Transformer", "Pooling", "Normalize")  # all that the embedder does by itself


def _is_self_contained(folder: Path) -> bool:
    modules = read_json(folder / "modules.json")
    return (folder / "tokenizer.json").is_file() and all(
        m["type"].endswith(_PLAIN_MODULES) for m in modules
    )


def _require_exporter(name: str) -> None:
    if not all(map(importlib.util.find_spec, ("sentence_transformers", "onnx"))):
        raise ModelError(
            f"{name} has no ONNX file that can be used as it is, and exporting one needs vecmem's `export` extra",
            "run `pip install '.[export]'` in vecmem's source folder (or add [export] to the name in its git URL)",
        )


def _weights(files: Collection[str]) -> list[str]:
    safe = [file for file in files if file.endswith(".safetensors")]
    return safe or [file for file in files if fnmatch(file, "*pytorch_model*.bin")]


def _fetch(name: str) -> tuple[Path, bool]:
    """A folder with the model, and whether its ONNX file serves."""
    entry = catalogue.lookup(name)
    if Path(name).is_absolute():
        folder = Path(name)
        if not (
            find_onnx(folder)
            or (folder / "config.json").is_file()
            or (folder / "modules.json").is_file()
        ):
            read_folder(folder)  # says what is missing
        return folder, find_onnx(folder) is not None and _is_self_contained(folder)
    repo = entry.repo if entry else name
    revision, files = hub.listing(repo, entry.revision if entry else None)
    settings = [
        f
        for f in files
        if f.count("/") < 2
        and any(fnmatch(f, p) for p in _SETTINGS)
        and not f.startswith("openvino")
    ]
    onnx = next((file for file in ONNX_FILES if file in files), None)
    if onnx is None:
        _require_exporter(name)
    folder = hub.download(repo, revision, settings)
    if onnx and _is_self_contained(folder):
        return hub.download(repo, revision, [file for file in files if file.startswith(onnx)]), True
    _require_exporter(name)
    return hub.download(repo, revision, _weights(files)), False


def _try_out(folder: Path, role: Role) -> None:
    from vecmem_models.embedder import Embedder
    from vecmem_models.pairs import PairScorer

    if role is Role.EMBEDDING:
        Embedder(read_folder(folder)).embed(["A trial."])
    else:
        PairScorer(read_folder(folder)).logits([("A trial.", "Another.")])


def add(name: str, say: Callable[[str], None]) -> Installed:
    """`name` is canonical. Nothing is listed as added until it has been seen to work."""
    known = installed.find(name)
    if known and find_onnx(known.folder):
        return known
    entry = catalogue.lookup(name)
    role, (source, ready) = entry.role if entry else Role.EMBEDDING, _fetch(name)
    architectures = read_json(source / "config.json").get("architectures") or []
    if role is Role.EMBEDDING and any(
        a.endswith("ForSequenceClassification") for a in architectures
    ):
        raise ModelError(
            f"{name} scores pairs of texts, and makes no embeddings", "see `vecmem model list`"
        )
    hub.assets().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".adding-", dir=hub.assets()) as scratch:
        draft = Path(scratch, "model")
        draft.mkdir()
        how = "its publisher's ONNX file"
        if not ready:
            _require_exporter(name)
            from vecmem_models.export import export

            how = export(source, draft, role, say)
        _try_out(source if ready else draft, role)
        installed.write_manifest(draft, name, role, source if ready else Path(), how)
        shutil.rmtree(installed.place(name), ignore_errors=True)
        draft.rename(installed.place(name))
    return Installed(name, role, source if ready else installed.place(name), how)
