"""browse."""

import sys
from functools import partial
from typing import Annotated, Any

from vecmem.core import fields
from vecmem.core.errors import VecmemError
from vecmem.core.records import CURRENT, Kind, Tier
from vecmem_cli import options
from vecmem_cli.options import FILTERS
from vecmem_cli.shell import Shell, usage
from vecmem_cli.spec import Argument, Option, takes


@takes({name: FILTERS[name] for name in ("project", "global_", "all_projects")})
def browse(
    shell: Shell,
    *,
    query: Annotated[list[str] | None, Argument("Words to search for at once.", "QUERY", True)],
    kind: Annotated[str | None, Option("Only this kind.", "KIND", tuple(Kind))],
    tier: Annotated[str | None, Option("Only this tier.", "TIER", tuple(Tier))],
    source: Annotated[str | None, Option("Only from this file, folder or source.", "SOURCE")],
    private: options.Private,
    **place: Any,
) -> None:
    """Search, read and put right what vecmem knows, on a full screen. ? there shows the keys.

    Outside any project it starts with all of them.

    Examples:
      vecmem browse
      vecmem browse staging port --all-projects
    """
    if not (shell.for_a_person and sys.stdin.isatty()):
        raise usage("browse needs a terminal", "in a pipe, use `vecmem list` or `vecmem recall`")
    where = options.filters(tags=None, **place)
    del where["tags"]
    if where["project"] is CURRENT and shell.memory.project_name() is None:
        where["all_projects"] = True
    if isinstance(where["project"], str):
        shell.memory.list(
            project=where["project"], pinned=True, limit=1
        )  # refuses a name that no project has
    filters: dict[str, Any] = {
        "kind": kind and fields.choice("kind", kind, Kind),
        "tier": tier and fields.choice("tier", tier, Tier),
        "source": source or None,
    }
    from vecmem_cli.browse.jobs import PAGE, started

    memory, words = shell.memory, " ".join(query or ()).strip()
    with memory.monitor() as monitor:
        listed = partial(memory.list, limit=PAGE, private=private, **where, **filters)
        first = None if words else started(listed)  # while Textual is being imported
        from vecmem_cli.browse.app import Browser

        app = Browser(
            memory, monitor, where, words=words, filters=filters, private=private, first=first
        )
        app.run()
    if app.return_code:
        raise VecmemError("internal", "browse stopped on a fault", "the lines above show where")
