"""Read a model folder: its ONNX file, and how its own configuration says to run it."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

from vecmem_models import catalogue
from vecmem_models.errors import ModelError

# In order of preference. Of a publisher's int8 files, only those that suit any processor.
ONNX_FILES = (
    "onnx/model_quantized.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
)
MAX_TOKENS = 512  # a chunk is shorter than this, whatever more a model could take
_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_lasttoken": "lasttoken",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
}
_SAMPLES, _SAMPLE_BYTES = 16, 16_384


class ModelFolder(NamedTuple):
    """A model on disk, ready to load."""

    path: Path
    onnx: Path
    weights: str
    pooling: str
    max_tokens: int
    query_prefix: str
    document_prefix: str
    copies: Path | None = None  # where its optimised graph may be saved

    @property
    def fingerprint(self) -> str:
        """Equal for two folders when their vectors can be compared."""
        parts = (self.weights, self.pooling, self.query_prefix, self.document_prefix)
        return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]


def read_json(path: Path) -> Any:
    """A configuration file's content; empty if the file is absent."""
    try:
        return json.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot read {path}: {error}") from error


def find_onnx(path: Path) -> Path | None:
    known = (path / name for name in ONNX_FILES)
    found = next((file for file in known if file.is_file()), None)
    return found or min([*path.glob("*.onnx"), *path.glob("onnx/*.onnx")], default=None)


def sampled_digest(onnx: Path) -> str:
    # Reading the whole file would cost every command tens of milliseconds. Training changes
    # every weight, so spaced samples tell two models apart.
    size = onnx.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with onnx.open("rb") as file:
        for sample in range(_SAMPLES):
            file.seek(size * sample // _SAMPLES)
            digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()[:16]


def _pooling(path: Path) -> str:
    folders = [m["path"] for m in read_json(path / "modules.json") if m["type"].endswith("Pooling")]
    config = read_json(path / (folders[0] if folders else "1_Pooling") / "config.json")
    named = config.get("pooling_mode") or [m for f, m in _POOLING_FLAGS.items() if config.get(f)]
    return named if isinstance(named, str) else "+".join(named) or "mean"


def _max_tokens(path: Path) -> int:
    stated = read_json(path / "sentence_bert_config.json").get("max_seq_length")
    stated = stated or read_json(path / "tokenizer_config.json").get("model_max_length")
    return int(min(stated or MAX_TOKENS, MAX_TOKENS))


def read_folder(path: Path) -> ModelFolder:
    """Describe the model in a folder, without loading it."""
    hint = "a model folder holds tokenizer.json and model.onnx (or onnx/model_quantized.onnx)"
    if not path.is_dir():
        raise ModelError(f"the model folder {path} does not exist", hint)
    onnx = find_onnx(path)
    if onnx is None or not (path / "tokenizer.json").is_file():
        raise ModelError(f"{path} has no {'tokenizer.json' if onnx else '.onnx file'}", hint)
    try:
        weights = sampled_digest(onnx)
        if weights == catalogue.DEFAULT_WEIGHTS:
            return ModelFolder(path, onnx, weights, "mean", catalogue.DEFAULT_MAX_TOKENS, "", "")
        settings = read_json(path / "config_sentence_transformers.json")
        prompts = settings.get("prompts") or {}
        usual = prompts.get(settings.get("default_prompt_name"), "")
        document = next(
            (prompts[n] for n in ("document", "passage", "corpus") if prompts.get(n)), usual
        )
        query = prompts.get("query") or usual
        return ModelFolder(path, onnx, weights, _pooling(path), _max_tokens(path), query, document)
    except (OSError, KeyError, TypeError, AttributeError) as error:
        raise ModelError(f"cannot read the model in {path}: {error!r}", hint) from error
