"""Open a model in ONNX Runtime, from a saved copy of its optimised graph where there is one.

Optimising the graph and copying its weights is most of the time that loading takes. The saved copy
needs neither, since its weights are mapped from their file. It gives the same vectors.
"""

from __future__ import annotations

import os
import platform
from contextlib import suppress
from pathlib import Path

import vecmem_models.telemetry  # noqa: F401

# isort: split
import onnxruntime
from onnxruntime import GraphOptimizationLevel, InferenceSession

from vecmem_models.errands import Errand
from vecmem_models.folder import ModelFolder, sampled_digest

_GRAPH, _WEIGHTS = "model.onnx", "weights.bin"
_MOST_COPIES = 3  # programs that share the cache may have different releases of the runtime
_ahead: dict[ModelFolder, Errand[InferenceSession]] = {}


def _open(
    path: Path, level: GraphOptimizationLevel, save_in: Path | None = None
) -> InferenceSession:
    options = onnxruntime.SessionOptions()
    # One batch on each core is quicker than all cores on one batch, and nothing spins idle.
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False
    options.log_severity_level = 4
    options.graph_optimization_level = level
    if save_in:
        options.optimized_model_filepath = str(save_in / _GRAPH)
        setting = "session.optimized_model_external_initializers_file_name"
        options.add_session_config_entry(setting, _WEIGHTS)
    return InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


def _made_for(folder: ModelFolder) -> str:
    return f"{folder.weights}-{onnxruntime.__version__}-{platform.machine()}"


def _name_of(copy: Path, folder: ModelFolder) -> str:
    """A copy is named for its content, so that a damaged one is not used."""
    return f"{_made_for(folder)}-{sampled_digest(copy / _GRAPH)}{sampled_digest(copy / _WEIGHTS)}"


def _save(folder: ModelFolder, copies: Path) -> InferenceSession:
    import shutil
    import tempfile

    copies.mkdir(exist_ok=True)
    older = sorted(copies.iterdir(), key=os.path.getmtime, reverse=True)[_MOST_COPIES - 1 :]
    for copy in older:
        shutil.rmtree(copy, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=copies, ignore_cleanup_errors=True) as scratch:
        (draft := Path(scratch, "draft")).mkdir()
        # The level above this one suits only the processor that it ran on.
        session = _open(folder.onnx, GraphOptimizationLevel.ORT_ENABLE_EXTENDED, draft)
        shutil.rmtree(place := copies / _name_of(draft, folder), ignore_errors=True)
        draft.rename(place)
    return session


def _session(folder: ModelFolder) -> InferenceSession:
    onnxruntime.disable_telemetry_events()  # for a program that loaded it before vecmem did
    if folder.copies:
        # The runtime raises bare exceptions. A cache that is read-only or full only costs time.
        for copy in folder.copies.glob(f"{_made_for(folder)}-*"):
            with suppress(Exception):
                if copy.name == _name_of(copy, folder):
                    return _open(copy / _GRAPH, GraphOptimizationLevel.ORT_DISABLE_ALL)
        with suppress(Exception):
            return _save(folder, folder.copies)
    return _open(folder.onnx, GraphOptimizationLevel.ORT_ENABLE_ALL)


def open_ahead(folder: ModelFolder) -> None:
    """Begin on another thread, unless that has been done. `take` gets the session."""
    if folder not in _ahead:
        _ahead[folder] = Errand(_session, folder)


def take(folder: ModelFolder) -> InferenceSession:
    return (_ahead.pop(folder, None) or Errand(_session, folder)).result()
