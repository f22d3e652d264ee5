"""Which kind of remote a location means."""

from __future__ import annotations

from importlib import import_module
from typing import Protocol, cast

from vecmem.sync.seam import Remote, Space


class Kind(Protocol):
    """What the module of a kind of remote has."""

    def checked(self, location: str) -> str:
        """The location as it may be stored and shown."""

    def connect(self, location: str, space: Space, *, set_up: bool = False) -> Remote:
        """`set_up` is given by `remote add`, and makes what is missing."""


def kind_name(location: str) -> str:
    return "postgres" if location.startswith(("postgresql://", "postgres://")) else "folder"


def kind_of(location: str) -> Kind:
    return cast(Kind, import_module(f"vecmem.sync.{kind_name(location)}"))
