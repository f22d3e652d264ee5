"""supersede, conflicts."""

from typing import Annotated, Any

from vecmem_cli.options import WHERE, Private, where
from vecmem_cli.shell import Reply, Shell, usage
from vecmem_cli.spec import Argument, Option, takes
from vecmem_cli.views import changes
from vecmem_cli.views import conflicts as views


@takes(WHERE)
def supersede(
    shell: Shell,
    *,
    old: Annotated[str, Argument("The memory that no longer holds.", "OLD")],
    new: Annotated[str | None, Argument("The one that replaces it.", "NEW")],
    undo: Annotated[bool, Option("Bring the old one back.")],
    private: Private,
    **place: Any,
) -> Reply:
    """Take an outdated memory out of recall. `show` and --history still have it.

    Examples:
      vecmem supersede staging-port new-port
      vecmem supersede staging-port new-port --undo
    """
    if new is None and not undo:
        raise usage("the id of the new memory is missing", "try `vecmem supersede OLD NEW`")
    memory = shell.memory.supersede(old, new, undo=undo, project=where(**place), private=private)
    verb, remarks = ("Brought back", ()) if undo else ("Superseded", (f"by {new}",))
    return Reply(
        memory, lambda screen: changes.headline(screen, verb, memory.id, memory.project, *remarks)
    )


@takes(WHERE)
def conflicts(
    shell: Shell,
    *,
    ids: Annotated[list[str] | None, Argument("To confirm or dismiss: two, or one.", "ID...")],
    scan: Annotated[bool, Option("First check every note against the others, for suggestions.")],
    confirm: Annotated[bool, Option("Agree with a suggestion, so that agents are told of it.")],
    dismiss: Annotated[bool, Option("Declare that these memories are both true.")],
    undo: Annotated[bool, Option("Take back --confirm or --dismiss.")],
    dismissed: Annotated[bool, Option("List the dismissed conflicts.")],
    all_projects: Annotated[bool, Option("List those of every project, as --scan does.")],
    private: Private,
    **place: Any,
) -> Reply:
    """List the memories that contradict each other, and confirm or dismiss them.

    Examples:
      vecmem conflicts
      vecmem conflicts --scan
      vecmem conflicts --confirm staging-port new-port
      vecmem conflicts --dismiss staging-port new-port
    """
    project = where(**place)
    if dismiss or confirm or ids or undo:
        flag = "--confirm" if confirm else "--dismiss"
        if dismiss and confirm:
            raise usage("a conflict cannot be both confirmed and dismissed", "choose one")
        if not ((dismiss or confirm) and ids and len(ids) <= 2):
            raise usage(f"{flag} goes with one id or two", f"try `vecmem conflicts {flag} OLD NEW`")
        settle = shell.memory.confirm if confirm else shell.memory.dismiss
        settled = settle(*ids, undo=undo, project=project, private=private)
        view = views.confirmed if confirm else views.dismissed
        return Reply({"conflicts": settled}, lambda screen: view(screen, settled))
    with shell.progress() as progress:
        notices = shell.memory.scan_conflicts(private=private, progress=progress) if scan else []
    everywhere = all_projects or (scan and not any(place.values()))
    found = shell.memory.conflicts(
        project=project, all_projects=everywhere, dismissed=dismissed, private=private
    )
    return Reply({"conflicts": found}, lambda screen: views.conflicts(screen, found), notices)
