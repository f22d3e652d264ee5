"""A server's URL as it may be stored and shown: without a password."""

from __future__ import annotations

import re
from urllib.parse import unquote

from vecmem.core.errors import invalid

WHERE_PASSWORDS_GO = "put the password in ~/.pgpass, in PGPASSWORD or in a service file"
_FORM = "write it as postgresql://USER@HOST:PORT/DATABASE"
_URL = re.compile(r"(?P<scheme>postgres(?:ql)?://)(?P<login>[^/?]*@)?(?P<rest>[^@?]*)(?:\?(.*))?")
_SECRET = re.compile(r"password|passwd|pwd|secret|scram_\w+_key|token", re.IGNORECASE)


def without_password(location: str) -> str:
    """No error quotes the location, since what was mistyped may be a password."""
    location, project = split_project(location.strip())
    url = _URL.fullmatch(location)
    # An unescaped / or ? in a password makes its first part look like a port.
    if url is None or "@" in (url[4] or "") or not _has_sound_ports(url["rest"]):
        hint = f"{_FORM}, with %40 for any other @; {WHERE_PASSWORDS_GO}"
        raise invalid("that is not a PostgreSQL URL that can be read in only one way", hint)
    user = (url["login"] or "")[:-1].partition(":")[0].replace("@", "%40")
    options = [
        option
        for option in (url[4] or "").split("&")
        if "=" in option and not _SECRET.search(unquote(option.partition("=")[0]))
    ]
    query = f"?{'&'.join(options)}" if options else ""
    number = f"#{project}" if project else ""
    return f"{url['scheme']}{user}{'@' if user else ''}{url['rest']}{query}{number}"


def split_project(location: str) -> tuple[str, int | None]:
    """A URL may end with a project's number, as in `#7`, for one that has no git remote to tell it by."""
    numbered = re.fullmatch(r"(.*)#([1-9][0-9]{0,8})", location)
    return (numbered[1], int(numbered[2])) if numbered else (location, None)


def _has_sound_ports(rest: str) -> bool:
    ports = (host.rpartition("]")[2].partition(":")[2] for host in rest.split("/")[0].split(","))
    return all(port.isdigit() for port in ports if port)
