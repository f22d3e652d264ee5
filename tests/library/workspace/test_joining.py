from pathlib import Path

import pytest

from tests.conftest import ids, make_repository
from vecmem import VecmemError


def state(memory):
    return sorted(
        (m.project, m.id, m.text, m.source_key, m.superseded, m.forgotten)
        for forgotten in (False, True)
        for m in memory.list(all_projects=True, history=True, forgotten=forgotten, private=True)
    )


@pytest.fixture
def both(memory, tmp_path):
    old, new = (memory.at(make_repository(tmp_path / name)) for name in ("old", "new"))
    for place, port in ((new, 9090), (old, 8080)):
        place.store(f"Staging listens on {port}.", "port")
        place.store(f"The alarm code is {port}1.", "alarm", privacy="P0")
        place.store("Lunch is at noon.", "lunch", source_key="menu#1")
    old.store("Llamas graze uphill.", "llama")
    old.store("Gone for now.", "hidden")
    old.forget("hidden")
    old.store("Gone for good.", "purged")
    old.purge("purged")
    old.set_project(capture=False)
    return old, new


def test_a_merge_loses_nothing_and_an_undo_parts_them_again(memory, both, cli):
    (old, new), before = both, state(memory)
    assert cli("project", "merge", "old", "new", "--json").json["error"] == "private"
    assert "Would merge" in cli("project", "merge", "old", "new", "--private", "--dry-run").out
    assert state(memory) == before

    done = cli("project", "merge", "old", "new", "--private", "--json").json
    assert (done["count"], done["repeats"]) == (5, 1)
    assert done["renamed"] == {"port": "port-2", "alarm": "alarm-2"}
    (project,) = memory.projects()
    assert (project.name, len(project.folders), project.capture) == ("new", 2, False)
    assert sorted(ids(old.list())) == ["llama", "lunch", "port", "port-2"]
    assert new.recall("where do alpacas feed?", reinforce=False)[0].id == "llama"
    assert new.show("alarm-2", private=True).text == "The alarm code is 80801."
    assert new.import_records([{"id": "purged", "text": "Gone for good."}]).imported == 0
    assert memory.project_of_gone("/elsewhere/old") == "new"
    assert not memory.check().faults

    memory.link_project("third")
    memory.undo(done["batch"], private=True)
    assert state(memory) == before
    assert old.project_name() == "old"
    assert old.import_records([{"id": "purged", "text": "Gone for good."}]).imported == 0
    assert not memory.check().faults


def test_a_file_that_both_had_imported_goes_on_as_one(memory, cli):
    notes = Path("notes.md")
    notes.write_text("# Ports\n\nStaging listens on 8080.\n")
    for name in ("old", "new"):
        cli("import", notes, "--project", name, "--no-embed")
    memory.merge_projects("old", "new")
    notes.write_text("# Ports\n\nStaging listens on 9090.\n")
    cli("import", notes, "--project", "new", "--no-embed")
    (note,) = memory.list(project="new")
    assert "9090" in note.text
    assert not note.retired


@pytest.mark.parametrize(("old", "new"), [("api", "api"), ("api", "none"), ("none", "api")])
def test_a_merge_that_cannot_be_changes_nothing(memory, old, new):
    memory.import_records([{"text": "A note.", "project": "api"}], embed=False)
    with pytest.raises(VecmemError):
        memory.merge_projects(old, new)
    assert [(project.name, project.memories) for project in memory.projects()] == [("api", 1)]
