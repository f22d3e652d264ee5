"""threads, thread, injections."""

from typing import Annotated, Any

from vecmem.core.jsonable import to_json
from vecmem_cli import options
from vecmem_cli.options import FILTERS, WHERE
from vecmem_cli.shell import Reply, Shell
from vecmem_cli.spec import Argument, Option, takes
from vecmem_cli.views import conversations

_SCREENFUL = 20
Limit = Annotated[int | None, Option("How many; otherwise all, or 20 on a terminal.", "N")]


def _filters(names: str) -> dict[str, Any]:
    return {name: FILTERS[name] for name in names.split()}


def _limit(shell: Shell, limit: int | None) -> int | None:
    return _SCREENFUL if limit is None and shell.for_a_person else limit


@takes(_filters("project global_ all_projects tags since until speaker private"))
def threads(shell: Shell, *, limit: Limit, **given: Any) -> Reply:
    """List past conversations, the latest first.

    Examples:
      vecmem threads
      vecmem threads --all-projects --since yesterday
    """
    found = shell.memory.threads(limit=_limit(shell, limit), **options.filters(**given))
    return Reply(
        {"threads": found, "total": found.total},
        lambda screen: conversations.threads(screen, found),
        found.notices,
    )


@takes(WHERE)
def thread(
    shell: Shell,
    *,
    id: Annotated[
        str, Argument("A thread's id or its start, or the id of any of its turns.", "ID")
    ],
    private: options.Private,
    **place: Any,
) -> Reply:
    """Read one past conversation, from its first turn to its last.

    Examples:
      vecmem thread 019c4f2a
      vecmem thread k7m2qxd | less
    """
    found = shell.memory.thread(id, project=options.where(**place), private=private)
    return Reply(
        to_json(found) | {"thread": found.id} if shell.as_json else {},
        lambda screen: conversations.transcript(screen, found),
        found.notices,
    )


@takes(_filters("project global_ all_projects since until private"))
def injections(
    shell: Shell,
    *,
    session: Annotated[str | None, Option("Only this conversation, in any project.", "ID")],
    limit: Limit,
    **given: Any,
) -> Reply:
    """List what agents were shown and offered in the last 30 days, and why.

    Examples:
      vecmem injections
      vecmem injections --session 42 --json
    """
    filters = options.filters(tags=None, **given)
    del filters["tags"]
    found = shell.memory.injections(session=session, limit=_limit(shell, limit), **filters)
    return Reply(
        {"injections": found, "total": found.total},
        lambda screen: conversations.injections(screen, found),
        found.notices,
    )
