"""Reaching a server, and its schema's versions."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.postgres.changes import note, texts
from tests.postgres.hub import PostgresHub
from vecmem import VecmemError
from vecmem.sync import postgres
from vecmem.sync.postgres import schema
from vecmem.sync.seam import Audience, Space

pytestmark = pytest.mark.postgres

OWN = Space(Audience.MINE, "replica", "anyone")


def refusal(location, set_up=True):
    with pytest.raises(VecmemError) as refused:
        postgres.connect(location, OWN, set_up=set_up)
    return refused.value


@pytest.fixture
def bare(superuser, tmp_path, monkeypatch):
    with closing(PostgresHub(superuser, tmp_path)) as hub:
        monkeypatch.setenv("PGPASSFILE", str(hub.passfile))
        yield hub


def test_a_wrong_password_and_a_missing_one_are_told_apart(hub, monkeypatch):
    location = hub.location("olga")
    hub.passfile.write_text("")
    missing = refusal(location)
    assert (missing.code, missing.message) == (
        "wrong_password",
        f"{location} needs a password, and none was found",
    )
    monkeypatch.setenv("PGPASSWORD", "tr0ub4dor")
    wrong = refusal(location)
    assert wrong.code == "wrong_password"
    assert "refused the password" in wrong.message
    assert "tr0ub4dor" not in str(wrong.to_json())


def test_a_missing_database_is_named(hub):
    error = refusal(hub.location("olga") + "_typo")
    assert error.code == "refused"
    assert '_typo" does not exist' in error.message


def test_a_connection_that_is_cut_is_named(hub, join):
    remote = join("olga")
    hub.as_superuser(
        f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = '{hub.role('olga')}'"
    )
    with pytest.raises(VecmemError, match="was lost") as lost:
        remote.push([note("Try again.")])
    assert lost.value.code == "unreachable"
    assert texts(join("olga")) == []


def test_a_missing_extension_says_who_can_enable_it_and_leaves_nothing(bare):
    error = refusal(bare.location("admin"))
    assert error.code == "missing_extension"
    assert "CREATE EXTENSION vector" in error.hint
    assert bare.as_superuser("SELECT 1 FROM pg_namespace WHERE nspname = 'vecmem'") == []


def test_a_role_that_may_enable_the_extension_does(bare):
    bare.as_superuser(f"ALTER ROLE {bare.role('admin')} SUPERUSER")
    postgres.connect(bare.location("admin"), OWN, set_up=True).close()
    assert bare.as_superuser("SELECT version FROM vecmem.settings") == [(len(schema.STEPS),)]


def test_the_extension_may_be_in_any_schema_and_ours_may_be_made_beforehand(bare):
    bare.as_superuser(
        'CREATE SCHEMA "Extensions"; GRANT USAGE ON SCHEMA "Extensions" TO PUBLIC;'
        'CREATE EXTENSION vector SCHEMA "Extensions";'
        f"CREATE SCHEMA vecmem AUTHORIZATION {bare.role('olga')}"
    )
    with closing(postgres.connect(bare.location("olga"), OWN, set_up=True)) as remote:
        remote.push([note("It works.")])
    assert bare.as_superuser("SELECT count(vector) FROM vecmem.passages") == [(1,)]


def test_only_remote_add_sets_up_and_only_a_role_that_may(bare):
    bare.as_superuser("CREATE EXTENSION vector")
    assert "has no vecmem schema" in refusal(bare.location("admin"), set_up=False).message
    error = refusal(bare.location("olga"))
    assert error.code == "forbidden"
    assert "may not create it" in error.message


def test_several_may_set_up_at_once(bare):
    bare.as_superuser("CREATE EXTENSION vector")
    location = bare.location("admin")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: postgres.connect(location, OWN, set_up=True).close(), range(4)))
    assert bare.as_superuser("SELECT count(*) FROM vecmem.projects") == [(1,)]


def test_a_newer_schema_is_refused(hub):
    hub.as_superuser("UPDATE vecmem.settings SET version = version + 1")
    error = refusal(hub.location("admin"))
    assert error.code == "newer_format"
    assert "upgrade vecmem" in error.hint


def test_an_older_schema_is_upgraded_by_its_owner_whole_or_not_at_all(
    hub, join, tmp_path, monkeypatch
):
    join("olga", None).push([note("From before.")])
    step = tmp_path / "next.sql"
    monkeypatch.setattr(schema, "STEPS", [*schema.STEPS, step])
    waiting = refusal(hub.location("olga"), set_up=False)
    assert waiting.code == "older_format"
    assert hub.role("admin") in waiting.hint

    step.write_text("ALTER TABLE vecmem.notes ADD mood text; SELECT 1 / 0")
    assert "division by zero" in refusal(hub.location("admin"), set_up=False).message
    step.write_text("ALTER TABLE vecmem.notes ADD mood text")
    postgres.connect(hub.location("admin"), OWN).close()
    assert texts(join("olga", None)) == ["From before."]
