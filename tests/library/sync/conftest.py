from contextlib import closing

import pytest

from tests.library.sync.world import FolderHub, World
from tests.postgres.hub import postgres_hub, superuser  # noqa: F401
from vecmem.sync import postgres
from vecmem.sync.seam import Audience, Space

KINDS = ["folder", pytest.param("postgres", marks=pytest.mark.postgres)]


@pytest.fixture(params=KINDS)
def hub(request, tmp_path):
    if request.param == "folder":
        return FolderHub(tmp_path / "remote")
    made = request.getfixturevalue("postgres_hub")
    space = Space(Audience.MINE, "replica", "admin")
    postgres.connect(made.location("admin"), space, set_up=True).close()
    return made


@pytest.fixture
def world(tmp_path, hub, no_model):
    no_model()
    with closing(World(tmp_path, hub)) as made:
        yield made


@pytest.fixture
def folder_world(tmp_path, no_model):
    no_model()
    with closing(World(tmp_path, FolderHub(tmp_path / "remote"))) as made:
        yield made
