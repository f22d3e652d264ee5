"""`model add` and `model use`, with real folders made from the default model's files."""

import importlib.util
from functools import partial

import pytest

from tests.conftest import ids, model_variant
from tests.library.upkeep.test_crashes import killed_at_every_step
from vecmem import Vecmem, VecmemError
from vecmem_models.folder import read_folder


@pytest.fixture
def variant(model_folder, tmp_path):
    return partial(model_variant, model_folder, tmp_path)


def test_pooling_prefixes_and_length_come_from_the_models_own_configuration(variant):
    folder = variant("cls_token")
    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 128}')
    (folder / "config_sentence_transformers.json").write_text(
        '{"prompts": {"query": "q: ", "passage": "p: "}}'
    )
    assert read_folder(folder)[3:7] == ("cls", 128, "q: ", "p: ")


@pytest.mark.parametrize("modes", [("cls_token",), ("mean_tokens", "max_tokens")])
def test_a_switch_covers_hot_archived_and_sealed_memories(clock, notes, home, variant, modes):
    notes.store("My doctor changed the medicine.", "health", privacy="P1")
    notes.keep("pg-version")
    clock.advance(100)
    notes.prune()
    before, folder, meanwhile = notes.status(), variant(*modes), []

    def progress(step, done, total):
        meanwhile.append(notes.recall("nightly database backups", reinforce=False)[0].id)
        notes.store("Stored during the switch.", "during")

    with Vecmem(home) as switcher:
        assert switcher.use_model(folder, progress=progress).embedded == 120
    after = notes.status()
    assert set(meanwhile) == {"db-backups"}
    assert (after.model.name, after.model.fingerprint != before.model.fingerprint) == (
        str(folder),
        True,
    )
    assert after.vectors == before.vectors | {"hot": 2}
    for id in ("db-backups", "pg-version", "health", "during"):
        hit = notes.recall(notes.show(id).text, deep=True, reinforce=False)[0]
        assert (hit.id, hit.explanation.cosine > 0.97) == (id, True)
    assert not any(hit.relevant for hit in notes.recall("What is the tallest mountain?", deep=True))
    assert notes.check().ok


@pytest.mark.slow
def test_a_switch_killed_at_any_step_leaves_recall_working_and_resumes(
    clock, memory, home, variant
):
    memory.store("Llamas graze uphill.", "cold")
    clock.advance(100)
    memory.store("Fresh bread.", "live")
    memory.prune()
    memory.close()
    folder, resumed = variant("mean_tokens", "max_tokens"), set()
    for killed in killed_at_every_step(home, f"memory.use_model({str(folder)!r})"):
        assert ids(killed.recall("alpaca feeding", 1, reinforce=False, deep=True)) == ["cold"]
        unfinished = killed.status().model.name == "default"
        resumed.add((unfinished, killed.use_model(folder).embedded))
    assert resumed == {(True, 2), (True, 0), (False, 0)}


def test_naming_another_model_never_mixes_vectors(notes, home, variant):
    with Vecmem(home, model=variant("cls_token")) as other:
        assert "vecmem model use" in other.store("Quokkas nap daily.", "quokka").notices[0]
    assert notes.recall("Quokkas nap daily.")[0].explanation.cosine > 0.97


def test_add_list_and_remove_a_folder(memory, cli, variant):
    folder = str(variant("cls_token"))

    def listed():
        return {
            model["name"]: model["active"]
            for model in cli("model", "list", "--json").json["models"]
        }

    assert (cli("model", "add", folder).code, listed()[folder]) == (0, False)
    assert (cli("model", "use", folder).code, listed()[folder]) == (0, True)
    assert cli("model", "remove", folder, "--json").json["error"] == "in_use"
    assert cli("model", "use", "default").code == cli("model", "remove", folder).code == 0
    assert list(listed()) == ["default", "multilingual", "nli", "rerank"]
    assert read_folder(memory.cwd / folder)


def test_what_cannot_be_done_says_what_to_run(memory, tmp_path, monkeypatch):
    (tmp_path / "weights").mkdir()
    (tmp_path / "weights/config.json").write_text("{}")
    monkeypatch.setattr(
        "importlib.util.find_spec",
        lambda name, find=importlib.util.find_spec: None if name == "onnx" else find(name),
    )
    for act, advice in (
        (lambda: memory.add_model(tmp_path / "weights"), "pip install '.[export]'"),
        (lambda: memory.add_model("./nowhere"), "tokenizer.json"),
        (lambda: memory.recall("x", rerank=True), "vecmem model add rerank"),
        (lambda: memory.use_model("nli"), "vecmem model add nli"),
    ):
        with pytest.raises(VecmemError) as refused:
            act()
        assert advice in refused.value.hint


def test_multilingual_is_suggested_when_the_model_cannot_read_the_store(memory):
    notices = [memory.store(f"배포 규칙 {word}").notices for word in "하나 둘 셋 넷 다섯".split()]
    assert notices[:4] == [[]] * 4
    assert "vecmem model use multilingual" in notices[4][0]
    assert notices[4] == memory.status().attention[-1:]
