"""Options that several commands share, and their meaning for the library."""

import sys
from typing import Annotated, Any

from vecmem.core.errors import VecmemError
from vecmem.core.records import CURRENT, MAX_TEXT_BYTES, Kind, ProjectChoice
from vecmem_cli.shell import usage
from vecmem_cli.spec import Argument, Option

Id = Annotated[str, Argument("A memory's id.", "ID")]
Tags = Annotated[
    list[str] | None, Option("A tag; repeat it, or use commas.", "TAG", flags=("--tag", "--tags"))
]
Private = Annotated[bool, Option("Include P0 (secret) memories.")]

WHERE = {
    "project": Annotated[str | None, Option("This project, not the current one.", "NAME")],
    "global_": Annotated[bool, Option("The global scope, not the current project.")],
}
FILTERS = {
    "project": Annotated[str | None, Option("Only this project; add --global for both.", "NAME")],
    "global_": Annotated[bool, Option("Only the global scope.")],
    "all_projects": Annotated[bool, Option("Every project.")],
    "kind": Annotated[list[str] | None, Option("Only this kind.", "KIND", tuple(Kind))],
    "tags": Annotated[
        list[str] | None,
        Option("Only with this tag; several must all match.", "TAG", flags=("--tag", "--tags")),
    ],
    "since": Annotated[
        str | None, Option("From this date, or so long ago: 2026-03-01, 7d.", "DATE")
    ],
    "until": Annotated[str | None, Option("Up to and including this date.", "DATE")],
    "thread": Annotated[str | None, Option("Only this conversation.", "NAME")],
    "speaker": Annotated[str | None, Option("Only what this speaker said.", "NAME")],
    "history": Annotated[bool, Option("Include superseded memories.")],
    "private": Private,
}


def where(*, project: str | None, global_: bool) -> ProjectChoice:
    if global_ and project is not None:
        raise usage("--project and --global name two places", "give one of them")
    return None if global_ else CURRENT if project is None else project


def filters(
    *, project: str | None, global_: bool, tags: list[str] | None, **rest: Any
) -> dict[str, Any]:
    if rest["all_projects"] and (global_ or project is not None):
        raise usage("--all-projects leaves nothing for --project or --global to choose")
    both = global_ and project is not None
    choice = where(project=project, global_=global_ and not both)
    return rest | {"project": choice, "with_global": both, "tags": joined(tags)}


def joined(values: list[str] | None) -> str | None:
    return ",".join(values) if values else None


def text_or_stdin(text: str) -> str:
    if text != "-":
        return text
    from vecmem.text.decoding import decode

    most = 4 * MAX_TEXT_BYTES + 4  # the limit, in the widest encoding
    raw = sys.stdin.buffer.read(most + 1)
    if len(raw) > most:
        raise VecmemError(
            "too_large", "standard input is over the limit of 1 MB", "split it into parts"
        )
    return decode(raw).rstrip("\n")
