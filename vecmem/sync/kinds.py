"""Which kind of remote a location means."""

from __future__ import annotations

import re
from importlib import import_module
from typing import Protocol, cast

from vecmem.sync.seam import Remote, Space

# Also the forms that are refused, so that no password is taken for a folder's name and printed.
_A_SERVER = re.compile(r"(?i)^(jdbc:)?postgres(ql)?(\+\w+)?:|^(?!/|[a-z]:)(.* )?(host|password)=")


class Kind(Protocol):
    """What the module of a kind of remote has."""

    def checked(self, location: str) -> str:
        """The location as it may be stored and shown."""

    def connect(self, location: str, space: Space, *, set_up: bool = False) -> Remote:
        """`set_up` is given by `remote add`, and makes what is missing."""


def kind_name(location: str) -> str:
    return "postgres" if _A_SERVER.search(location) else "folder"


def kind_of(location: str) -> Kind:
    return cast(Kind, import_module(f"vecmem.sync.{kind_name(location)}"))
