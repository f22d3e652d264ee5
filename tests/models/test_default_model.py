import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from tests.conftest import ids, spawn
from vecmem import Vecmem
from vecmem_models.embedder import Embedder, pool
from vecmem_models.locate import locate


def test_vectors_are_unit_length_and_in_the_order_given():
    embedder = Embedder(locate("default"))
    texts = ["a cat " * n for n in (90, 1, 400, 7)] + ["tax law"]
    together = embedder.embed(texts)
    assert np.allclose(np.linalg.norm(together, axis=1), 1, atol=1e-5)
    assert all(
        embedder.embed([text])[0] @ vector > 0.97
        for text, vector in zip(texts, together, strict=True)
    )


@pytest.mark.parametrize(
    ("mode", "expected"),
    [("cls", 1), ("mean", 2.5), ("max", 4), ("lasttoken", 4), ("weightedmean", 3)],
)
def test_pooling_leaves_padding_out(mode, expected):
    assert pool(np.array([[[1], [4], [99]]], np.float32), np.array([[1, 1, 0]]), mode) == expected


def test_a_cached_model_is_never_asked_for_again(monkeypatch):
    code = "import sys, vecmem; print(vecmem.Vecmem().store('x').embedded, 'huggingface_hub.utils' in sys.modules)"
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [
        "True",
        "False",
    ]


def test_without_a_model_keywords_go_on_and_embedding_resumes_later(no_model, home):
    back_online = no_model()
    stored = spawn("store", "Nightly backups are kept for 35 days.", "--id", "backups")
    assert (stored.code, "keyword-only" in stored.err) == (0, True)
    found = spawn("recall", "backups", "--json").json
    assert (found["mode"], found["results"][0]["relevant"]) == ("keyword", True)
    assert "keyword-only" in found["notices"][0]
    assert spawn("status", "--json").json["vectors"]["pending"] == 1
    back_online()
    with Vecmem(home) as memory:
        assert ids(memory.recall("snapshot retention")) == ["backups"]
        assert memory.status().vectors["pending"] == 0


def test_a_named_folder_serves_as_the_same_model(notes, home, model_folder, tmp_path, no_model):
    shutil.copytree(model_folder, tmp_path / "copy")
    no_model()
    with Vecmem(home, model=tmp_path / "copy") as memory:
        hits = memory.recall("how long do we retain DB snapshots?")
    assert (hits[0].id, hits.mode, hits.notices) == ("db-backups", "hybrid", [])


def test_a_damaged_model_is_named_and_loses_no_text(home, model_folder, tmp_path):
    shutil.copytree(model_folder, tmp_path / "copy")
    os.truncate(tmp_path / "copy/onnx/model_quantized.onnx", 1000)
    with Vecmem(home, model=tmp_path / "copy") as memory:
        assert "cannot load the model" in memory.store("Still kept.", "kept").notices[0]
        assert ids(memory.recall("kept")) == ["kept"]


@pytest.mark.slow
def test_memory_use_levels_off_over_texts_of_mixed_length():
    code = """
import random, resource
from vecmem_models.embedder import Embedder
from vecmem_models.locate import locate
embedder, rng = Embedder(locate("default")), random.Random(1)
for _ in range(4):
    embedder.embed(["word " * int(rng.paretovariate(0.8) * 3 % 300 + 1) for _ in range(500)])
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
    first, *_, last = map(int, subprocess.check_output([sys.executable, "-c", code]).split())
    assert last < first * 1.15
