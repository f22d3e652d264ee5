"""What needs no server: a PostgreSQL URL, a missing driver, and a port where nothing listens."""

import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.postgres.server import free_port
from vecmem import VecmemError
from vecmem.sync import postgres
from vecmem.sync.seam import Audience, Space

OWN = Space(Audience.MINE, "replica", "anyone")


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("postgresql://db.example.com/memory", "postgresql://db.example.com/memory"),
        ("postgres://ann:hunter2@db:5433/memory#7", "postgres://ann@db:5433/memory#7"),
        ("postgresql://ann:p@ss:w#rd@db/memory", "postgresql://ann@db/memory"),
        ("postgresql://ann@acme.com:hunter2@db/memory", "postgresql://ann%40acme.com@db/memory"),
        ("postgresql://:hunter2@[::1]:5432,other/memory", "postgresql://[::1]:5432,other/memory"),
        ("postgresql://db/m?password=x&sslmode=require", "postgresql://db/m?sslmode=require"),
        ("postgresql://db/m?pass%77ord=x&sslpassword=y", "postgresql://db/m"),
        (
            "postgresql:///?service=team&passfile=/keys/pg",
            "postgresql:///?service=team&passfile=/keys/pg",
        ),
    ],
)
def test_a_password_is_left_out(typed, kept):
    assert postgres.checked(typed) == kept
    assert postgres.checked(kept) == kept


@given(st.text("@:/?#&=%[], 1a", max_size=6), st.sampled_from(["postgresql", "postgresql+psycopg"]))
def test_no_part_of_any_password_is_kept_or_quoted(middle, scheme):
    for password in (f"HEAD{middle}TAIL", f"1234{middle}TAIL"):
        try:
            shown = postgres.checked(f"{scheme}://ann:{password}@db/memory")
        except VecmemError as error:
            shown = str(error.to_json())
        assert not any(part in shown for part in ("HEAD", "1234", "TAIL"))


@pytest.mark.parametrize(
    "typed",
    [
        "host=db dbname=memory password=hunter2",
        "jdbc:postgresql://db/memory?password=hunter2",
        "postgresql+psycopg://ann:hunter2@db/memory",
    ],
)
def test_another_programs_form_is_refused_and_not_taken_for_a_folder(cli, typed):
    ran = cli("remote", "add", "db", typed, "--mine")
    assert ran.code == 1
    assert "postgresql://USER@HOST:PORT/DATABASE" in ran.err
    assert "hunter2" not in ran.err


def test_a_folder_cannot_be_searched(memory, tmp_path):
    memory.add_remote("laptop", tmp_path / "remote", "mine")
    with pytest.raises(VecmemError, match="only a PostgreSQL remote can search"):
        memory.recall("anything", remote="laptop")


def test_a_missing_driver_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(VecmemError, match="needs psycopg") as refused:
        postgres.connect(f"postgresql://127.0.0.1:{free_port()}/memory", OWN)
    assert "vecmem[postgres]" in refused.value.hint


def test_an_unreachable_server_is_named_without_its_password():
    place = f"127.0.0.1:{free_port()}/memory"
    with pytest.raises(VecmemError) as refused:
        postgres.connect(f"postgresql://ann:hunter2@{place}", OWN)
    assert refused.value.code == "unreachable"
    assert refused.value.message == f"cannot reach postgresql://ann@{place}: Connection refused"


def test_an_unknown_option_is_named():
    with pytest.raises(VecmemError, match="sslmod") as refused:
        postgres.connect(f"postgresql://127.0.0.1:{free_port()}/memory?sslmod=require", OWN)
    assert refused.value.code == "invalid_input"
