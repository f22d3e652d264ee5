"""Turn a sentence-transformers model into ONNX, and check it against the original. Needs torch."""

from __future__ import annotations

import json
import logging
import shutil
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import vecmem_models.telemetry  # noqa: F401

# isort: split
import numpy as np
import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from sentence_transformers import CrossEncoder, SentenceTransformer
from transformers.utils.logging import disable_progress_bar

from vecmem_models.calibration import probes
from vecmem_models.catalogue import Role
from vecmem_models.embedder import Embedder
from vecmem_models.errors import ModelError
from vecmem_models.folder import MAX_TOKENS, read_folder
from vecmem_models.pairs import PairScorer
from vecmem_models.runtime import Matrix

FLOAT_PARITY = 0.999  # the lowest cosine with the original, before quantising
QUANTISED_PARITY = 0.99  # the mean on the probes, set so that other texts stay above 0.98


class _Graph(torch.nn.Module):  # type: ignore[misc]
    """The whole model, pooling and all, as a function of its input tensors."""

    def __init__(self, model: Any, names: list[str], output: str) -> None:
        super().__init__()
        self.model, self._names, self._output = model, names, output

    def forward(self, *tensors: Any) -> Any:
        features = dict(zip(self._names, tensors, strict=True))
        return (self.model(**features) if self._output == "logits" else self.model(features))[
            self._output
        ]


class _Original:
    """The model as sentence-transformers runs it, and its answers on the probe sentences."""

    def __init__(self, source: Path, role: Role) -> None:
        texts, self._role = probes(), role
        self._texts = [
            *texts["notes"],
            *texts["unrelated"],
            " ".join(texts["notes"][:9]),
            *texts["translations"],
        ]
        others = [
            *texts["notes"][1:],
            *texts["notes"],
            *(f"It is not so that {note}" for note in texts["notes"]),
        ]
        self._pairs = list(zip(texts["notes"] * 3, [texts["unrelated"][0], *others], strict=True))
        settings = {
            "device": "cpu",
            "local_files_only": True,
            "model_kwargs": {"attn_implementation": "eager", "dtype": torch.float32},
        }
        if role is Role.EMBEDDING:
            self.model = SentenceTransformer(str(source), **settings)
            self._expected = self.model.encode_document(self._texts, show_progress_bar=False)
        else:
            self.model = CrossEncoder(str(source), **settings)
            scores = self.model.predict(
                self._pairs, activation_fn=torch.nn.Identity(), show_progress_bar=False
            )
            self._expected = scores.reshape(len(self._pairs), -1)

    def save_settings(self, folder: Path) -> None:
        model = self.model
        model.tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
        length = getattr(model, "max_seq_length", None) or MAX_TOKENS
        files: dict[str, Any] = {"sentence_bert_config.json": {"max_seq_length": length}}
        if self._role is Role.EMBEDDING:
            prompts = {"prompts": model.prompts, "default_prompt_name": model.default_prompt_name}
            files["config_sentence_transformers.json"] = prompts
        else:
            files["config.json"] = {"id2label": model.model.config.id2label}
        for name, content in files.items():
            (folder / name).write_text(json.dumps(content))

    def trace(self, path: Path) -> None:
        sample = self.model.tokenizer(self._texts[:2], padding=True, return_tensors="pt")
        names = [
            name for name in ("input_ids", "attention_mask", "token_type_ids") if name in sample
        ]
        embeds = self._role is Role.EMBEDDING
        output = "sentence_embedding" if embeds else "logits"
        torch.onnx.export(
            _Graph(self.model if embeds else self.model.model, names, output).eval(),
            tuple(sample[name] for name in names),
            str(path),
            input_names=names,
            output_names=[output],
            dynamic_axes={name: {0: "batch", 1: "tokens"} for name in names}
            | {output: {0: "batch"}},
            opset_version=17,
            dynamo=False,
        )

    def agreement(self, folder: Path) -> Matrix:
        """Cosines between the original's answers and those of the ONNX file in a folder."""
        if self._role is Role.EMBEDDING:
            ours, theirs = Embedder(read_folder(folder)).embed(self._texts), self._expected
        else:  # each output across all pairs, less its mean: a correlation
            ours, theirs = PairScorer(read_folder(folder)).logits(self._pairs).T, self._expected.T
            ours, theirs = (
                scores - scores.mean(axis=1, keepdims=True) for scores in (ours, theirs)
            )
        return np.asarray(
            (ours * theirs).sum(axis=1)
            / np.linalg.norm(ours, axis=1)
            / np.linalg.norm(theirs, axis=1)
        )


def _concessions(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Ever more layers to leave in float. Those that narrow meet the largest outliers."""
    graph = onnx.load(str(path), load_external_data=False).graph
    shapes = {tensor.name: tuple(tensor.dims) for tensor in graph.initializer}
    layers = {
        n.name: shapes[n.input[1]]
        for n in graph.node
        if n.op_type == "MatMul" and n.input[1] in shapes
    }
    width = min((min(shape) for shape in layers.values() if min(shape) > 8), default=0)
    yield "int8", []
    yield (
        "int8, narrowing layers in float",
        [name for name, shape in layers.items() if shape[0] > shape[-1]],
    )
    yield (
        "int8, feed-forward layers in float",
        [name for name, s in layers.items() if max(s) not in (width, 3 * width)],
    )
    yield (
        "float32, with an int8 vocabulary",
        [node.name for node in graph.node if node.op_type in ("MatMul", "Gemm")],
    )


def _quantise(original: _Original, exact: Path, folder: Path, say: Callable[[str], None]) -> str:
    for how, kept in _concessions(exact / "model.onnx"):
        say(f"Quantising: {how}")
        quantize_dynamic(
            exact / "model.onnx",
            folder / "model_quantized.onnx",
            per_channel=True,
            reduce_range=True,  # full-range weights overflow on processors without VNNI
            weight_type=QuantType.QInt8,
            nodes_to_exclude=kept,
            op_types_to_quantize=["MatMul", "Gather"],
        )
        if (parity := float(original.agreement(folder).mean())) >= QUANTISED_PARITY:
            return f"exported as {how}; mean cosine {parity:.3f} with the original"
    (folder / "model_quantized.onnx").unlink()
    shutil.copytree(exact, folder, dirs_exist_ok=True)
    return "exported as float32, since quantising changed it too much"


def export(
    source: Path, folder: Path, role: Role, say: Callable[[str], None], *, quantise: bool = True
) -> str:
    """Fill `folder` with a model that runs without torch, and say how it was made."""
    exact = folder.with_name(f"{folder.name}-float") if quantise else folder
    exact.mkdir(exist_ok=True)
    logging.disable(logging.WARNING)
    disable_progress_bar()
    try:
        with warnings.catch_warnings(), torch.no_grad():
            warnings.simplefilter("ignore")
            say("Exporting")
            original = _Original(source, role)
            for place in {exact, folder}:
                original.save_settings(place)
            original.trace(exact / "model.onnx")
            if (parity := float(original.agreement(exact).min())) < FLOAT_PARITY:
                raise ModelError(
                    f"the export of {source} differs from the original (cosine {parity:.4f})"
                )
            return _quantise(original, exact, folder, say) if quantise else "exported as float32"
    except ModelError:
        raise
    except Exception as error:  # torch, transformers and onnx each raise their own
        raise ModelError(f"could not export {source}: {str(error)[:300]}") from error
    finally:
        logging.disable(logging.NOTSET)
