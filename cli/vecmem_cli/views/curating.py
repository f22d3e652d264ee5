"""Changes to many memories, their undoing, edits and repeats."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from vecmem.text.safe import one_line
from vecmem_cli.screen import Part, Screen
from vecmem_cli.views import changes
from vecmem_cli.views.words import age, counted, place, quoted, short_paths

if TYPE_CHECKING:
    from vecmem import Batch, Changed, Edited, Group, Undone

_KEPT_SHOWN = 10


class Verbs(NamedTuple):
    """How a change is spoken of: "Move", "Moved", " to project api"."""

    do: str
    did: str
    where: str = ""
    undoable: bool = True


def _preview(screen: Screen, result: Changed) -> None:
    rows: list[list[Part]] = [
        [(memory.id, "cyan"), (memory.project or "global", "dim"), one_line(memory.title, 200)]
        for memory in result.preview
    ]
    if rows:
        screen.table(["", "", ""], rows)
    if more := result.count - len(rows):
        screen.line((f"… and {more:,} more", "dim"))


def plan(screen: Screen, result: Changed) -> None:
    _preview(screen, result)
    for notice in result.notices:
        screen.labelled("note:", "yellow", notice)


def changed(screen: Screen, result: Changed, verbs: Verbs) -> None:
    if result.dry_run:
        _preview(screen, result)
    verb = f"Would {verbs.do.lower()}" if result.dry_run else verbs.did
    screen.line(
        (f"{verb} {counted(result.count, 'memory')}", "green" if result.count else "yellow"),
        verbs.where,
        f", and {'leave' if result.dry_run else 'left'} {result.skipped:,} unchanged"
        if result.skipped
        else "",
        "." if result.count or result.skipped else ": none matches.",
    )
    if result.batch:
        screen.line((f"Undo with: vecmem undo {result.batch}", "dim"))


def _action(batch: Batch | Undone) -> str:
    return batch.action.replace("_", " ")


def _about(screen: Screen, batch: Batch | Undone) -> str:
    return one_line(short_paths(batch.about) if screen.fancy else batch.about, 200)


def batches(screen: Screen, found: Sequence[Batch]) -> None:
    if not found:
        screen.line("There is nothing to undo.")
        return
    rows: list[list[Part]] = [
        [
            (str(batch.batch), "bold cyan"),
            (age(batch.at), "dim"),
            _action(batch),
            f"{batch.count:,}",
            _about(screen, batch),
        ]
        for batch in found
    ]
    screen.table(["batch", "when", "change", "memories", "about"], rows)


def undone(screen: Screen, result: Undone) -> None:
    tense = 1 if result.dry_run else 0
    verbs = ("Undid", "Would undo") if result.count else ("Undid none of", "Would undo none of")
    screen.line(
        (f"{verbs[tense]} batch {result.batch}", "green" if result.count else "yellow"),
        f" ({_action(result)}, {age(result.at)}): {_about(screen, result)}",
        hang=2,
    )
    if result.removed:
        verb = ("Removed", "Would remove")[tense]
        screen.line(f"{verb} {counted(result.removed, 'memory')} that it brought.")
    if others := result.count - result.removed:
        what = "the findings on " if result.action == "scan" else ""
        verbs = ("Withdrew", "Would withdraw") if what else ("Put back", "Would put back")
        screen.line(f"{verbs[tense]} {what}{counted(others, 'memory')}.")
    if result.kept:
        more = ", …" if result.kept > _KEPT_SHOWN else ""
        screen.line(
            (f"{('Left', 'Would leave')[tense]} {result.kept:,} that changed since", "yellow"),
            f": {', '.join(map(one_line, result.kept_ids[:_KEPT_SHOWN]))}{more}",
            hang=2,
        )


def edited(screen: Screen, result: Edited) -> None:
    verb = "Updated" if result.changed else "No change to"
    changes.headline(screen, verb, result.id, result.project, *result.changed)
    changes.warnings(screen, result.contradiction_warnings, result.id)


def _merge_commands(group: Group, here: str | None) -> Iterator[str]:
    """One for each project, since ids are a project's own. There is none where an id is ambiguous."""
    keep, *others = group.memories
    for project in dict.fromkeys(memory.project for memory in others):
        ids = [keep.id, *(memory.id for memory in others if memory.project == project)]
        if project == keep.project:
            flags = ["--global"] if project is None else ["--project", project]
            flags = [] if project == here else flags
        elif project == here and keep.id not in ids[1:]:
            flags = []
        else:
            continue
        flags += ["--private"] if keep.privacy == "P0" else []
        words = [*flags, "--", *ids] if any(id.startswith("-") for id in ids) else [*ids, *flags]
        yield f"vecmem merge {' '.join(map(quoted, words))}"


def groups(screen: Screen, found: Sequence[Group], here: str | None) -> None:
    for group in found:
        places = {memory.project for memory in group.memories}
        for memory in group.memories:
            facts = [place(memory.project)] if places != {here} else []
            facts += [f"by {one_line(memory.author)}"] if memory.author else []
            facts += ["pinned"] if memory.pinned else []
            facts += [counted(memory.uses, "use")] if memory.uses else []
            screen.line(
                (one_line(memory.id), "bold cyan"),
                (f" ({', '.join(facts)})" if facts else "", "dim"),
                f"  {one_line(memory.text, 200)}",
                hang=2,
            )
        for command in _merge_commands(group, here):
            screen.command("To keep the first:", command)
        screen.line("")
    spare = sum(len(group.ids) - 1 for group in found)
    if found:
        screen.line(
            f"{counted(len(found), 'group')}; merging would leave {counted(spare, 'note')} fewer."
        )
    else:
        screen.line("No two notes say the same.")
