"""Data stored by a released version opens whole. Each folder holds a backup, and its export."""

from pathlib import Path

import pytest

from tests.benchmarks.datasets import read_lines
from vecmem.store import schema

RELEASES = sorted((Path(__file__).parents[1] / "data" / "releases").iterdir())
KEY = "the key of the release fixtures"


def test_the_current_format_has_a_fixture():
    assert f"schema-{len(schema.MIGRATIONS)}" in [folder.name for folder in RELEASES]


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_a_released_store_opens_whole(memory, monkeypatch, release):
    monkeypatch.setenv("VECMEM_KEY", KEY)
    memory.restore(release / "backup.zip")
    assert memory.check().faults == []
    exported = memory.export_records(include_sensitive=True)
    for now, then in zip(exported, read_lines(release / "export.jsonl"), strict=True):
        assert now.items() >= then.items()
    for query, id in (
        ("alpaca pasture", "cold"),
        ("physician", "sealed"),
        ("배포를", "korean"),
        ("user id", "code"),
    ):
        assert memory.recall(query, all_projects=True, deep=True, reinforce=False)[0].id == id
    assert memory.import_records([{"text": "Purged words."}, {"text": "No id."}]).skipped == 2


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_a_released_export_imports_whole(memory, release):
    records = read_lines(release / "export.jsonl")
    assert memory.import_file(release / "export.jsonl").imported == sum(
        "text" in record for record in records
    )
