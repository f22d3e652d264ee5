"""store, used, keep, forget, privacy."""

from functools import partial
from typing import Annotated, Any

from vecmem.core.records import Kind, Layer, Privacy
from vecmem_cli import options
from vecmem_cli.options import WHERE, Id, Tags, where
from vecmem_cli.selecting import CONFIRMING, SELECTORS, Ids, change_many, is_just_one
from vecmem_cli.shell import Reply, Shell, usage
from vecmem_cli.spec import Argument, Option, takes
from vecmem_cli.views import changes, injection
from vecmem_cli.views.curating import Verbs

_FIELDS = {
    "title": Annotated[
        str | None, Option("One line that says what it is; otherwise made from the text.", "TEXT")
    ],
    "cues": Annotated[
        list[str] | None,
        Option(
            "A request, path, glob or command that should bring it back; repeat it.",
            "CUE",
            flags=("--cue",),
        ),
    ],
    "kind": Annotated[
        str | None, Option("What sort of memory; semantic if new.", "KIND", tuple(Kind))
    ],
    "importance": Annotated[
        float | None, Option("From 0 to 1; 0.5 if new. It slows decay.", "0..1")
    ],
    "emotion": Annotated[
        float | None, Option("From 0 to 1. Above 0.7 it never goes cold.", "0..1")
    ],
    "privacy": Annotated[str | None, Option("Where it may go.", "LEVEL", tuple(Privacy))],
    "created_at": Annotated[str | None, Option("When it was said or learnt.", "DATE")],
    "thread": Annotated[str | None, Option("The conversation that it is a turn of.", "NAME")],
    "position": Annotated[int | None, Option("Its number in the thread; otherwise the next.", "N")],
    "speaker": Annotated[str | None, Option("Who said it.", "NAME")],
    "source": Annotated[str | None, Option("Where it came from.", "TEXT")],
    "source_key": Annotated[str | None, Option("What identifies it in that source.", "TEXT")],
    "file": Annotated[
        str | None, Option("Tie it to a file; recall says when that changes.", "PATH")
    ],
    "supersedes": Annotated[
        str | None, Option("Take this memory out of recall in its favour.", "ID")
    ],
    "private": options.Private,
}


@takes(_FIELDS, WHERE)
def store(
    shell: Shell,
    *,
    text: Annotated[
        str | None, Argument("The text, or - for stdin. With --content, the id.", "TEXT", True)
    ],
    id: Annotated[str | None, Option("A name for it. An existing id is edited.", "ID")],
    content: Annotated[str | None, Option("The text, when the argument is the id.", "TEXT")],
    tags: Tags,
    pinned: Annotated[bool, Option("Never let it go cold.", flags=("--pinned", "--pin"))],
    no_mask: Annotated[bool, Option("Keep what looks like a secret as it is typed.")],
    dry_run: Annotated[bool, Option("Say what would happen, and store nothing.")],
    **given: Any,
) -> Reply:
    """Remember something.

    In the text, #keep_forever pins the memory and #forget_this forgets it.

    Examples:
      vecmem store "Staging listens on port 8080." --id staging-port
      vecmem store "Staging moved to 9090." --supersedes staging-port
      vecmem store "I like short answers." --global --kind self
      git log -1 --format=%B | vecmem store - --tag release
    """
    if content is not None and text is not None:
        if id is not None:
            raise usage(
                "the id is given twice", "use `store TEXT --id ID` or `store ID --content TEXT`"
            )
        id = text
    words = text if content is None else content
    if words is None:
        raise usage("there is no text to store", 'try `vecmem store "Staging listens on 8080."`')
    project = where(project=given.pop("project"), global_=given.pop("global_"))
    with shell.progress() as progress:
        stored = shell.memory.store(
            options.text_or_stdin(words),
            id,
            project=project,
            tags=options.joined(tags),
            pinned=pinned or None,
            mask=not no_mask,
            dry_run=dry_run,
            progress=progress,
            **given,
        )
    return Reply(stored, lambda screen: changes.stored(screen, stored), stored.notices)


@takes(WHERE)
def used(
    shell: Shell,
    *,
    ids: Annotated[list[str], Argument("The memories that helped, or did not.", "ID...")],
    layer: Annotated[str, Option("How they were used.", "LAYER", tuple(Layer))] = "implicit",
    unhelpful: Annotated[bool, Option("They did not belong with the prompt that brought them.")],
    session: Annotated[str | None, Option("The conversation; otherwise the latest.", "ID")],
    block: Annotated[
        int | None, Option("The block, by its number in `injections`.", "N", flags=("--injection",))
    ],
    **place: Any,
) -> Reply:
    """Credit memories that were used, so that they stay warm and come for such prompts again.

    Examples:
      vecmem used staging-port
      vecmem used staging-port db-backups --layer reflection
      vecmem used release-train --unhelpful
    """
    found = shell.memory.used(
        ids,
        layer,
        project=where(**place),
        unhelpful=unhelpful,
        session=session,
        injection=block,
    )
    data = {
        "layer": layer.lower(),
        "ids": [memory.id for memory in found],
        "memories": found,
        "unhelpful": unhelpful,
        "learnt": found.learnt,
    }
    return Reply(data, lambda screen: injection.credited(screen, found, unhelpful), found.notices)


@takes(WHERE)
def unlearn(
    shell: Shell,
    *,
    id: Id,
    cue: Annotated[str | None, Option("Only those that begin like this.", "TEXT")],
    **place: Any,
) -> Reply:
    """Remove the cues that a memory has learnt from use; `show` lists them.

    Examples:
      vecmem unlearn release-checklist
      vecmem unlearn release-checklist --cue "ship it"
    """
    gone = shell.memory.unlearn(id, cue, project=where(**place))
    return Reply({"id": id, "removed": gone}, lambda screen: injection.unlearnt(screen, gone))


@takes(SELECTORS, CONFIRMING)
def keep(
    shell: Shell, *, ids: Ids, undo: Annotated[bool, Option("Unpin them.")], **given: Any
) -> Reply:
    """Pin memories, so that they never go cold.

    Examples:
      vecmem keep staging-port
      vecmem keep staging-port --undo
      vecmem keep --tag runbook --yes
    """
    verbs = Verbs("Unpin", "Unpinned") if undo else Verbs("Pin", "Pinned")
    if not (ids and is_just_one(ids, given)):
        return change_many(shell, partial(shell.memory.keep_many, undo=undo), ids, given, verbs)
    project = where(project=given["project"], global_=given["global_"])
    memory = shell.memory.keep(ids[0], undo=undo, project=project)
    return Reply(memory, lambda screen: changes.changed(screen, verbs.did, memory))


@takes(SELECTORS, CONFIRMING)
def forget(
    shell: Shell,
    *,
    ids: Ids,
    undo: Annotated[bool, Option("Bring them back.")],
    purge: Annotated[bool, Option("Destroy them and their history. This cannot be undone.")],
    force: Annotated[bool, Option("Even those that are pinned.")],
    **given: Any,
) -> Reply:
    """Hide memories from recall, or destroy them.

    Examples:
      vecmem forget staging-port
      vecmem forget staging-port --undo
      vecmem forget leaked-note --purge
      vecmem forget --source old-docs/ --dry-run
    """
    if purge and undo:
        raise usage("a purge cannot be undone", "give --purge or --undo")
    if not (ids and is_just_one(ids, given)):
        method = partial(shell.memory.forget_many, undo=undo, force=force)
        verbs = Verbs("Bring back", "Brought back") if undo else Verbs("Forget", "Forgot")
        if purge:
            method = partial(shell.memory.purge_many, force=force)
            verbs = Verbs("Purge", "Purged", undoable=False)
        return change_many(shell, method, ids, given, verbs)
    project, private = where(project=given["project"], global_=given["global_"]), given["private"]
    if purge:
        gone = shell.memory.purge(ids[0], force=force, project=project, private=private)
        data = gone._asdict() | {"purged": True}
        return Reply(
            data,
            lambda screen: changes.headline(screen, "Purged", gone.id, gone.project),
            gone.notices,
        )
    memory = shell.memory.forget(ids[0], undo=undo, force=force, project=project, private=private)
    return Reply(memory, lambda screen: changes.forgotten(screen, memory))


@takes(WHERE)
def privacy(
    shell: Shell,
    *,
    id: Id,
    level: Annotated[
        str, Argument("P0 secret, P1 sensitive, P2 personal, P3 general or P4 public.", "LEVEL")
    ],
    private: options.Private,
    **place: Any,
) -> Reply:
    """Change a memory's privacy level. P0 and P1 are encrypted.

    Examples:
      vecmem privacy doctor-visit P1
      vecmem privacy door-code P0 --global
    """
    memory, notices = shell.memory.set_privacy(id, level, project=where(**place), private=private)
    return Reply(
        memory, lambda screen: changes.changed(screen, f"Now {memory.privacy}:", memory), notices
    )
