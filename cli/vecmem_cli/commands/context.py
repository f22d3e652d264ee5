"""hot-context, import-brief, handoff."""

from typing import Annotated, Any

from vecmem.core.jsonable import to_json
from vecmem_cli.options import WHERE, text_or_stdin, where
from vecmem_cli.screen import Screen
from vecmem_cli.shell import Reply, Shell, usage
from vecmem_cli.spec import Argument, Option, takes
from vecmem_cli.views import changes, injection


def hot_context(
    shell: Shell,
    *,
    prompt: Annotated[
        str | None,
        Option(
            "The user's prompt, or - for stdin. With no prompt or action: a conversation's start.",
            "TEXT",
        ),
    ],
    file: Annotated[
        list[str] | None, Option("A file that the agent has read or changed. Repeatable.", "PATH")
    ],
    command: Annotated[str | None, Option("A command line that it has run.", "TEXT")],
    failure: Annotated[str | None, Option("A failed command's output, or - for stdin.", "TEXT")],
    session: Annotated[str | None, Option("The conversation, which is shown nothing twice.", "ID")],
    compacted: Annotated[bool, Option("The conversation has lost what it was shown.")],
    limit: Annotated[int | None, Option("The most memories; otherwise inject_max_memories.", "N")],
    max_bytes: Annotated[
        int | None, Option("The most bytes, up to 10000; otherwise inject_max_bytes.", "N")
    ],
    explain: Annotated[bool, Option("Say why each memory was shown, offered or passed over.")],
) -> Reply:
    """Print the block that an agent would be given. This is not a use.

    Examples:
      vecmem hot-context
      vecmem hot-context --prompt "deploy to staging" --session 42
      vecmem hot-context --prompt "ship it" --explain
      vecmem hot-context --file src/db.py --command "pnpm test"
    """
    from vecmem_adapters.capture.following import follow

    is_action = bool(file) or command is not None or failure is not None
    unread = [] if prompt or is_action else follow(shell.memory)
    found = shell.memory.hot_context(
        prompt and text_or_stdin(prompt),
        session=session,
        holding=() if compacted else None,
        limit=limit,
        max_bytes=max_bytes,
        explain=explain,
        files=file or None,
        command=command,
        failure=failure and text_or_stdin(failure),
    )
    found.notices.extend(unread)

    def draw(screen: Screen) -> None:
        if found.context:
            print(found.context, flush=True)
        if explain:
            injection.reasons(screen, found.reasons)

    data = to_json(found) | ({"reasons": found.reasons} if explain else {})
    return Reply(data, draw, found.notices)


@takes(WHERE)
def import_brief(
    shell: Shell,
    *,
    source: Annotated[str, Option("Who wrote it.", "NAME")],
    brief: Annotated[str, Option("Text or JSON, or - for stdin.", "TEXT")],
    **place: Any,
) -> Reply:
    """Store another agent's brief as an episodic memory.

    Examples:
      vecmem import-brief --source reviewer --brief "The cache test is flaky."
      vecmem import-brief --source planner --brief - < plan.json
    """
    stored = shell.memory.import_brief(source, text_or_stdin(brief), project=where(**place))
    return Reply(stored, lambda screen: changes.stored(screen, stored), stored.notices)


def handoff(
    shell: Shell,
    *,
    text: Annotated[
        str | None, Argument("Where the work stands, or - for stdin.", "SUMMARY", True)
    ],
    summary: Annotated[str | None, Option("The same, as an option.", "TEXT")],
    title: Annotated[str | None, Option("A title; otherwise the summary's first line.", "TEXT")],
    ids: Annotated[list[str] | None, Option("Memories to quote, with commas between.", "ID,ID")],
) -> Reply:
    """Write a summary to docs/handoffs, and tell the next conversation of it.

    Examples:
      vecmem handoff "Login works; logout still leaks the session."
      vecmem handoff - --title "Auth rework" --ids staging-port,jwt-ttl < summary.md
    """
    if (text is None) == (summary is None):
        raise usage("give the summary once", 'try `vecmem handoff "Where the work stands."`')
    named = [id.strip() for listed in ids or () for id in listed.split(",") if id.strip()]
    done = shell.memory.handoff(text_or_stdin(text or summary or ""), title=title, ids=named)
    return Reply(
        done,
        lambda screen: changes.headline(
            screen, f"Wrote {done.path} and stored", done.id, done.project
        ),
        done.notices,
    )
