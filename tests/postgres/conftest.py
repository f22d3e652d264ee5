import os
from contextlib import ExitStack, closing

import pytest

from tests.postgres.hub import postgres_hub, superuser  # noqa: F401
from vecmem.sync import postgres
from vecmem.sync.seam import Audience, Space


@pytest.fixture
def hub(postgres_hub):  # noqa: F811
    return postgres_hub


@pytest.fixture
def join(hub):
    """Open a person's remote for a repository, or with `origin=None` for their own memories."""

    def open_remote(person, origin="example.org/acme/api"):
        space = Space(Audience.MINE, "replica", "anyone")
        if origin:
            name = origin.rpartition("/")[2]
            space = Space(Audience.TEAM, "replica", "anyone", os.urandom(16), name, origin)
        remote = postgres.connect(hub.location(person), space, set_up=True)
        return stack.enter_context(closing(remote))

    with ExitStack() as stack:
        yield open_remote


@pytest.fixture
def team(hub, join):
    """The remotes of an owner, a writer and a reader of one project."""
    owner = join("olga")
    owner.grant(hub.role("will"), "writer")
    owner.grant(hub.role("rita"), "reader")
    return owner, join("will"), join("rita")
