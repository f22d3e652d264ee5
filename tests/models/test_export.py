"""Real exports, held against sentence-transformers. `make test-models` runs these."""

import os
import subprocess
import sys

import numpy as np
import pytest

from tests.benchmarks.datasets import agent_notes
from tests.conftest import relevant
from vecmem_models import catalogue, hub
from vecmem_models.adding import _fetch
from vecmem_models.catalogue import Role
from vecmem_models.embedder import Embedder
from vecmem_models.folder import read_folder
from vecmem_models.locate import locate
from vecmem_models.pairs import PairScorer

pytestmark = [pytest.mark.models, pytest.mark.filterwarnings("ignore")]
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = [note["text"] for note in agent_notes("memories")] + ["word " * 450]
PAIRS = [(pair["a"], pair["b"]) for pair in agent_notes("pairs")[::4]]


def weights(name):
    """A folder with the model's own weights, whether or not it has an ONNX file too."""
    entry = catalogue.lookup(name)
    repo = entry.repo if entry else name
    revision, files = hub.listing(repo, entry and entry.revision)
    return hub.download(
        repo, revision, [f for f in files if f.endswith((".json", ".txt", ".safetensors"))]
    )


def cosines(folder, source):
    from sentence_transformers import SentenceTransformer

    reference = SentenceTransformer(str(source), device="cpu", model_kwargs={"dtype": "float32"})
    ours = Embedder(folder)
    return np.concatenate(
        [
            (ours.embed(TEXTS) * reference.encode_document(TEXTS, normalize_embeddings=True)).sum(
                axis=1
            ),
            (
                ours.embed(TEXTS[:5], query=True)
                * reference.encode_query(TEXTS[:5], normalize_embeddings=True)
            ).sum(axis=1),
        ]
    )


def test_the_default_model_matches_its_original():
    assert cosines(locate("default"), weights(MINILM)).mean() >= 0.98


@pytest.mark.parametrize("name", [MINILM, "multilingual"])
def test_a_float_export_matches(tmp_path, name):
    from vecmem_models.export import export

    export(weights(name), tmp_path / "float", Role.EMBEDDING, print, quantise=False)
    assert cosines(read_folder(tmp_path / "float"), weights(name)).min() >= 0.999


def test_a_publishers_float_file_matches_under_our_own_pooling(tmp_path):
    entry, folder = catalogue.DEFAULT, tmp_path / "published"
    (folder / "1_Pooling").mkdir(parents=True)
    os.symlink(
        hub.download(entry.repo, entry.revision, ["onnx/model.onnx"]) / "onnx/model.onnx",
        folder / "model.onnx",
    )
    for name in (
        "tokenizer.json",
        "modules.json",
        "sentence_bert_config.json",
        "1_Pooling/config.json",
    ):
        os.symlink(weights(MINILM) / name, folder / name)
    assert _fetch(str(folder)) == (folder, True)
    assert cosines(read_folder(folder), weights(MINILM)).min() >= 0.999


def test_a_folder_with_prompts_and_a_dense_layer_is_exported_whole(memory, tmp_path):
    from sentence_transformers import SentenceTransformer, models

    model = SentenceTransformer(
        str(weights(MINILM)), device="cpu", prompts={"query": "query: ", "document": "passage: "}
    )
    model.append(models.Dense(384, 100))
    model.save(str(tmp_path / "mine"))
    memory.store("Llamas graze uphill.", "llama")
    name = memory.use_model(tmp_path / "mine").model
    assert cosines(locate(name), tmp_path / "mine").mean() >= 0.98
    assert (memory.recall("alpaca feeding")[0].id, memory.check().ok) == ("llama", True)


def test_multilingual_matches_once_quantised_and_reads_across_languages(notes):
    notes.use_model("multilingual")
    assert cosines(locate("multilingual"), weights("multilingual")).mean() >= 0.98
    assert notes.recall("how long are audit logs kept?")[0].id == "zh-audit-log"
    assert (
        relevant(notes.recall("오늘 점심 뭐 먹을까?"))
        == relevant(notes.recall("Who painted the Mona Lisa?"))
        == []
    )


@pytest.mark.parametrize("name", ["nli", "rerank"])
def test_a_cross_encoder_matches_and_then_needs_no_torch(notes, name):
    import torch
    from sentence_transformers import CrossEncoder

    assert notes.add_model(name).active
    expected = CrossEncoder(str(weights(name)), device="cpu").predict(
        PAIRS, activation_fn=torch.nn.Identity()
    )
    assert (
        np.corrcoef(PairScorer(locate(name)).logits(PAIRS).ravel(), expected.ravel())[0, 1] >= 0.98
    )
    code = f"""
import sys, vecmem
sys.modules["torch"] = sys.modules["sentence_transformers"] = None
memory = vecmem.Vecmem()
stored = memory.store("Production runs Postgres 16.3 on the managed cluster tw-prod-db.")
hit = memory.recall("how long do we retain DB snapshots?", rerank={name == "rerank"})[0]
print(stored.contradiction_warnings[0].id, stored.notices, hit.id, hit.explanation.rerank > 0)
"""
    printed = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert printed == ["pg-version", "[]", "db-backups", str(name == "rerank")]
