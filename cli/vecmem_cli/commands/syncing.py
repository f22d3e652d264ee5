"""remote, share, sync."""

from functools import partial
from typing import Annotated, Any

from vecmem.core.errors import VecmemError, invalid, quoted
from vecmem.core.jsonable import to_json
from vecmem.core.records import CURRENT
from vecmem_cli import selecting
from vecmem_cli.selecting import CONFIRMING, SELECTORS, Ids
from vecmem_cli.shell import Reply, Shell, usage
from vecmem_cli.spec import Argument, Option, takes
from vecmem_cli.views import syncing
from vecmem_cli.views.curating import Verbs

Name = Annotated[str, Argument("The remote.", "NAME")]
Role = Annotated[str, Argument("A role of the database.", "ROLE")]
_STATES = {"on": True, "off": False}
_WAIT_SECONDS = 120  # one in the background may be under way


def remote_add(
    shell: Shell,
    *,
    name: Annotated[str, Argument("What to call it.", "NAME")],
    location: Annotated[str, Argument("A folder, or a postgresql:// URL.", "LOCATION")],
    mine: Annotated[bool, Option("For your own machines: it carries every project.")],
    team: Annotated[bool, Option("For a team: it carries what is shared of one project.")],
    turns: Annotated[bool, Option("With --mine: send conversations too.")],
    all_notes: Annotated[bool, Option("With --team: share each new note of the project.")],
    agents_may_share: Annotated[bool, Option("With --team: let the agents' tools share.")],
    project: Annotated[
        str | None, Option("With --team: the project; otherwise the current one.", "NAME")
    ],
    author: Annotated[
        str | None, Option("Your name in a folder; otherwise git's user.name.", "NAME")
    ],
) -> Reply:
    """Add a remote, through which this store syncs with others.

    Examples:
      vecmem remote add laptop ~/Dropbox/vecmem --mine
      vecmem remote add team .vecmem --team
      vecmem remote add team postgresql://db.example.com/memory --team
    """
    if mine == team:
        raise usage(
            "say whom the remote is for",
            "give --mine for your own machines, or --team for the people of this project",
        )
    if mine and project is not None:
        raise usage("a --mine remote carries every project", "leave --project out")
    added = shell.memory.add_remote(
        name,
        location,
        "mine" if mine else "team",
        project=CURRENT if project is None else project,
        author=author,
        turns=turns,
        all_notes=all_notes,
        agents_may_share=agents_may_share,
    )
    return Reply(added, lambda screen: syncing.added(screen, added), added.notices)


def remote_list(
    shell: Shell,
    *,
    name: Annotated[str | None, Argument("A PostgreSQL remote, to list its roles.", "NAME")],
) -> Reply:
    """List the remotes, with when each last synced and what waits.

    Examples:
      vecmem remote list
      vecmem remote list team
    """
    if name is not None:
        return _members(name, shell.memory.members(name))
    found = shell.memory.remotes()
    return Reply({"remotes": found}, lambda screen: syncing.remotes(screen, found))


def _state(flag: str, word: str | None) -> bool | None:
    if word is not None and word.lower() not in _STATES:
        raise invalid(f"--{flag} must be on or off, got {quoted(word)}")
    return None if word is None else _STATES[word.lower()]


def remote_set(
    shell: Shell,
    *,
    name: Name,
    turns: Annotated[str | None, Option("Whether conversations go.", "STATE", tuple(_STATES))],
    all_notes: Annotated[
        str | None, Option("Whether each new note is shared.", "STATE", tuple(_STATES))
    ],
    agents_may_share: Annotated[
        str | None, Option("Whether the agents' tools may share.", "STATE", tuple(_STATES))
    ],
) -> Reply:
    """Change what a remote gets from now on.

    Examples:
      vecmem remote set team --agents-may-share on
    """
    if turns is None and all_notes is None and agents_may_share is None:
        raise usage("there is nothing to set", f"try `vecmem remote set {name} --all-notes on`")
    changed = shell.memory.set_remote(
        name,
        turns=_state("turns", turns),
        all_notes=_state("all-notes", all_notes),
        agents_may_share=_state("agents-may-share", agents_may_share),
    )
    return Reply(changed, lambda screen: syncing.remotes(screen, [changed]))


def remote_remove(shell: Shell, *, name: Name) -> Reply:
    """Stop syncing with a remote. Nothing is deleted, here or there.

    Examples:
      vecmem remote remove laptop
    """
    gone = shell.memory.remove_remote(name)
    notices = [f"memories with changes that it never got: {gone.waiting:,}"] if gone.waiting else []
    return Reply(gone, lambda screen: screen.line(f"Removed the remote {gone.name}."), notices)


def _members(name: str, members: dict[str, str]) -> Reply:
    return Reply(
        {"name": name, "members": members},
        lambda screen: screen.table(("role", "level"), members.items()),
    )


def remote_grant(
    shell: Shell,
    *,
    name: Name,
    role: Role,
    as_: Annotated[
        str, Option("What it may do.", "LEVEL", ("reader", "writer", "owner"))
    ] = "writer",
) -> Reply:
    """Let a role read or write this project on a PostgreSQL remote.

    Examples:
      vecmem remote grant team backend --as writer
    """
    return _members(name, shell.memory.grant(name, role, as_))


def remote_revoke(shell: Shell, *, name: Name, role: Role) -> Reply:
    """Take a role's access to a PostgreSQL remote away. What it has pulled stays with it.

    Examples:
      vecmem remote revoke team contractor
    """
    return _members(name, shell.memory.revoke(name, role))


@takes(SELECTORS, CONFIRMING)
def share(
    shell: Shell,
    *,
    ids: Ids,
    undo: Annotated[bool, Option("Withdraw them, and erase them from the remote.")],
    remote: Annotated[str | None, Option("The team's remote, if there are several.", "NAME")],
    **given: Any,
) -> Reply:
    """Give memories to this project's team, at the next sync.

    Examples:
      vecmem share deploy-steps
      vecmem share --tag runbook --dry-run
      vecmem share deploy-steps --undo
    """
    verbs = Verbs("Withdraw", "Withdrew") if undo else Verbs("Share", "Shared")
    method = partial(shell.memory.share, remote=remote, undo=undo)
    return selecting.change_many(shell, method, ids, given, verbs)


def sync(
    shell: Shell,
    *,
    name: Annotated[str | None, Argument("One remote; otherwise all.", "NAME")],
    full: Annotated[bool, Option("Read everything again, and send everything again.")],
) -> Reply:
    """Exchange changes with the remotes. It also happens as a conversation starts and ends.

    Examples:
      vecmem sync
      vecmem sync team --full
    """
    with shell.progress() as progress:
        done = shell.memory.sync(name, full=full, wait=_WAIT_SECONDS, progress=progress)
    failures = [(each.name, failure) for each in done.remotes for failure in each.failures]
    error, notices = None, list(done.notices)
    if failures:
        (where, first), *others = failures
        error = VecmemError(first.error, f"{where}: {first.message}", first.hint)
        notices += [f"{where}: {failure.message}" for where, failure in others]
    return Reply(to_json(done), lambda screen: syncing.synced(screen, done), notices, error)
