"""recall, show, list."""

import sys
from typing import Annotated, Any

from vecmem.core.jsonable import to_json
from vecmem.core.records import Layer
from vecmem_cli import options
from vecmem_cli.options import FILTERS, WHERE, Id
from vecmem_cli.screen import Screen
from vecmem_cli.selecting import SELECTORS
from vecmem_cli.shell import Reply, Shell
from vecmem_cli.spec import Argument, Option, takes
from vecmem_cli.views import memories

_SORTS = ("newest", "oldest", "used", "uses", "importance", "retention", "id")
_SCREENFUL = 50


@takes(FILTERS)
def recall(
    shell: Shell,
    *,
    query: Annotated[
        list[str], Argument("A question or some words, or - for stdin.", "QUERY", True)
    ],
    limit: Annotated[int, Option("How many hits, up to 1000.", "N")] = 5,
    layer: Annotated[
        str, Option("How to credit the relevant hits.", "LAYER", tuple(Layer))
    ] = "explicit",
    no_reinforce: Annotated[bool, Option("Do not count this as a use.")],
    deep: Annotated[bool, Option("Always search the archive too.")],
    rerank: Annotated[
        bool, Option("Have a second model weigh the best hits; see `model add rerank`.")
    ],
    remote: Annotated[
        str | None, Option("Search this PostgreSQL remote, in every project you may read.", "NAME")
    ],
    explain: Annotated[
        bool, Option("Show the parts of each score, and how likely the hit is to answer.")
    ],
    **given: Any,
) -> Reply:
    """Find memories by meaning and by keyword.

    Examples:
      vecmem recall "which port does staging use?"
      vecmem recall "what did Mina decide in March?" --limit 10
      vecmem recall deploy --kind procedural --since 30d --explain
      vecmem recall "who else hit this TLS error?" --remote team
    """
    text = options.text_or_stdin(" ".join(query))
    hits = shell.memory.recall(
        text,
        limit,
        reinforce=not no_reinforce,
        layer=layer,
        deep=deep,
        rerank=rerank,
        remote=remote,
        **options.filters(**given),
    )
    results = to_json(hits) if shell.as_json else []
    for result in [] if explain else results:
        del result["explanation"]
    how = {
        name: getattr(hits, name) for name in ("reinforced", "credited", "mode", "searched_archive")
    }
    return Reply(
        {"results": results} | how,
        lambda screen: memories.hits(screen, hits, explain),
        hits.notices,
    )


@takes(WHERE)
def show(shell: Shell, *, id: Id, private: options.Private, **place: Any) -> Reply:
    """Show one memory in full, with its history and its retention curve.

    Examples:
      vecmem show staging-port
      vecmem show answer-style --global
    """
    from vecmem_cli.views.detail import detail

    memory = shell.memory.show(id, project=options.where(**place), private=private)
    return Reply(memory, lambda screen: detail(screen, memory))


@takes(SELECTORS)
def list_(
    shell: Shell,
    *,
    sort: Annotated[str, Option("The order.", "ORDER", _SORTS)] = "newest",
    limit: Annotated[int | None, Option("How many; otherwise all, or 50 on a terminal.", "N")],
    **given: Any,
) -> Reply:
    """List the memories of this project and the global ones.

    Examples:
      vecmem list
      vecmem list --tier cold --sort retention
      vecmem list --source docs/
      vecmem list --all-projects --tag deploy --json
    """
    found = shell.memory.stream(
        sort=sort,
        limit=_SCREENFUL if limit is None and shell.for_a_person else limit,
        **options.filters(**given),
    )
    # Written here and not in the reply, since the store has to be open until the last is read.
    if shell.as_json:
        shell.begin_json("memories", found)
    else:
        memories.listing(Screen(sys.stdout), found)
    return Reply({"total": found.total}, lambda screen: None, found.notices)
