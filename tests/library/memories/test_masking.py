"""What becomes of secrets, and of what only looks like one, on each way in and out."""

import json
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.conftest import bytes_under
from vecmem import Vecmem, VecmemError
from vecmem.core.records import MAX_TEXT_BYTES
from vecmem.memories import masking
from vecmem.text.masking.first import first_masked

VALUE = "aB3xK9mQ7zTq7mVx"
TOKEN = "ghp" + "_" + VALUE * 2 + "abcd"
SAMPLE = "The tutorial logs in with password=hunter2 on localhost."
# 0.1.0 missed the first, masked the second falsely, did both in the third, and cut the last short.
CHANGED = [
    f"Deploys read DB_PASSWORD_STAGING={VALUE} from the runner.",
    "The Kubernetes secret is tls-wildcard-2026.",
    f"The ingress secret is tls-edge-2027. Try curl -u deploy:{VALUE} with {TOKEN}",
    "Locally we use DB_PASSWORD=abcd1&Tq7mVx29 for the shop.",
]


@pytest.fixture
def other(tmp_path):
    with Vecmem(tmp_path / "other") as memory:
        yield memory


@pytest.mark.parametrize("field", ["id", "thread", "speaker", "source_key", "project"])
def test_store_refuses_a_token_as_a_name(memory, home, field):
    with pytest.raises(VecmemError, match=f"{field} holds a secret") as refused:
        memory.store("Words.", **{field: f"a-{TOKEN}"})
    assert TOKEN not in str(refused.value)
    assert TOKEN.encode() not in bytes_under(home)


@pytest.mark.parametrize("field", ["id", "thread", "speaker", "source_key", "file", "author"])
def test_import_refuses_only_the_record_with_a_token_as_a_name(memory, home, field):
    done = memory.import_records([{"text": "A.", field: TOKEN}, {"text": "B."}], embed=False)
    assert done.imported == 1
    assert f"{field} holds a secret" in done.errors[0].message
    assert TOKEN.encode() not in bytes_under(home)


def test_p0_keeps_a_token_only_in_the_names_that_it_encrypts(memory):
    memory.store("Words.", "a", speaker=TOKEN, privacy="P0")
    with pytest.raises(VecmemError, match="id holds a secret"):
        memory.store("Words.", TOKEN, privacy="P0")
    with pytest.raises(VecmemError, match="holds a secret"):
        memory.set_privacy("a", "P3", private=True)


def test_lowering_from_p0_masks_the_title_too(memory, home):
    memory.store("Words.", "a", title=f"Use {TOKEN}", privacy="P0")
    memory.store("Other words.", "a", privacy="P3", private=True)
    assert TOKEN.encode() not in bytes_under(home)


def test_a_token_is_no_session_and_no_linked_project(memory):
    with pytest.raises(VecmemError, match="session holds a secret"):
        memory.hot_context("deploy it", session=TOKEN)
    with pytest.raises(VecmemError, match="project holds a secret"):
        memory.link_project(TOKEN)


def test_a_path_with_a_token_is_not_kept(cli, home):
    folder = Path(TOKEN)
    folder.mkdir()
    (folder / "a.md").write_text("Backups run nightly.")
    line = {
        "type": "user",
        "uuid": "u",
        "sessionId": "s",
        "message": {"role": "user", "content": "Hi"},
    }
    (folder / "s.jsonl").write_text(json.dumps(line) + "\n")
    done = cli("import", TOKEN, "--no-embed", "--json").json
    assert done["imported"] == 1
    assert "path holds a secret" in done["errors"][0]["message"]
    assert cli("import", TOKEN, "--no-embed", "--json").json["imported"] == 0
    assert TOKEN.encode() not in bytes_under(home)


def test_no_mask_keeps_a_text_as_typed_and_says_so(cli, memory):
    done = cli("store", SAMPLE, "--id", "a", "--no-mask", "--json").json
    assert done["notices"] == [masking.UNMASKED_NOTICE]
    assert memory.show("a").text == SAMPLE


def test_an_unmasked_text_outlasts_changes_to_the_rest(memory):
    id = memory.store(SAMPLE, mask=False).id
    assert memory.store(SAMPLE).outcome == "unchanged"
    memory.store(SAMPLE, id, tags=["tutorial", TOKEN])
    memory.store("#keep_forever", id)
    for level in ("P1", "P2"):
        memory.set_privacy(id, level)
    assert memory.import_records([{"text": SAMPLE}]).imported == 0
    assert memory.show(id).text == SAMPLE
    assert memory.show(id).tags == ("tutorial", "[masked GitHub token]")


def test_a_new_text_on_an_unmasked_memory_is_masked(memory):
    memory.store(SAMPLE, "a", mask=False)
    assert memory.store(f"Use {TOKEN}", "a").masked == ["GitHub token"]


def test_an_unmasked_memory_survives_an_export(memory, other):
    memory.store(SAMPLE, "a", mask=False)
    assert masking.UNMASKED_NOTICE in other.import_records(memory.export_records()).notices
    assert other.show("a").text == SAMPLE


def test_an_unmasked_memory_is_masked_for_other_people(memory):
    memory.store(SAMPLE, "a", speaker=TOKEN, mask=False)
    (record,) = memory.export_records(share=True, vectors=True)
    assert "hunter2" not in record["text"]
    assert record.keys().isdisjoint({"speaker", "vectors", "unmasked"})
    assert "hunter2" not in memory.handoff("Done.", ids=["a"]).path.read_text()


def test_a_purged_unmasked_text_stays_out(memory):
    memory.purge(memory.store(SAMPLE, mask=False).id)
    assert memory.import_records([{"text": SAMPLE}]).imported == 0


@pytest.mark.parametrize(("level", "linked"), [("P2", None), ("P3", "ana@corp.test")])
def test_a_shared_link_loses_the_id_that_its_memory_loses(memory, other, level, linked):
    memory.store("Ana works on Mondays.", "old")
    memory.store("Ana works on Fridays.", "ana@corp.test", privacy=level, supersedes="old")
    records = list(memory.export_records(share=True))
    assert records[0]["superseded_by"][0]["id"] == linked
    assert other.import_records(records, embed=False).ok
    assert len(other.list()) == len(memory.list())


def test_what_masking_made_longer_than_its_limit_can_be_imported(memory, other):
    secrets = "DB_PASSWORD=hunter2\n" * 50
    text = secrets + "End.".rjust(MAX_TEXT_BYTES - len(secrets))
    record = {"id": "a", "text": text, "tags": ["x" * 490 + " password=hunter2"]}
    assert memory.import_records([record], embed=False).masked == 51
    assert other.import_records(memory.export_records(), embed=False).ok
    assert other.show("a").text == memory.show("a").text
    assert len(other.show("a").text) > MAX_TEXT_BYTES


@contextmanager
def masking_as_at_first():
    def mask(text):
        masked = first_masked(text)
        return masked, [] if masked == text else ["secret"]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(masking, "mask_secrets", mask)
        yield


def _lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


SOURCES = {
    "plain.jsonl": _lines({"text": text} for text in CHANGED),
    "named.jsonl": _lines({"id": f"n{n}", "text": text} for n, text in enumerate(CHANGED)),
    "turns.jsonl": _lines({"thread": "t", "speaker": "ana", "text": text} for text in CHANGED),
    "notes.md": "".join(f"## Part {n}\n\n{text}\n\n" for n, text in enumerate(CHANGED)),
}


@pytest.fixture(params=SOURCES)
def load(request, cli):
    """Imports a source again, which the masker of 0.1.0 has let in before."""
    Path(request.param).write_text(SOURCES[request.param])

    def again():
        return cli("import", request.param, "--no-embed", "--json").json

    with masking_as_at_first():
        assert again()["imported"] >= 1
    return again


def test_a_source_that_the_first_masker_stored_is_known(memory, load):
    before = [each.text for each in memory.list()]
    assert load()["imported"] == 0
    assert [each.text for each in memory.list()] == before


def test_a_source_that_was_purged_under_the_first_masker_stays_out(memory, load):
    for each in memory.list():
        memory.purge(each.id)
    assert load()["imported"] == 0


def test_an_export_of_the_first_masker_is_masked_anew_and_knows_its_source(memory, other):
    records = [{"text": text} for text in CHANGED]
    with masking_as_at_first():
        memory.import_records(records, embed=False)
    other.import_records(memory.export_records(), embed=False)
    assert not any(VALUE in each.text for each in other.list())
    assert other.import_records(records, embed=False).imported == 0
    assert memory.import_records(memory.export_records(), embed=False).imported == 0
