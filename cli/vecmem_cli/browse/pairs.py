"""Two views that put notes side by side: conflicts, and repeats."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from rich.console import Group as Stack
from textual import work
from textual.binding import Binding, BindingType

from vecmem.core.errors import VecmemError
from vecmem.text.safe import one_line
from vecmem_cli.browse import pages
from vecmem_cli.browse.jobs import in_thread
from vecmem_cli.browse.view import Found, View
from vecmem_cli.browse.widgets import Drawing
from vecmem_cli.screen import Part
from vecmem_cli.views.gists import title_of
from vecmem_cli.views.words import counted, dotted

if TYPE_CHECKING:
    from vecmem import Conflict, Group, Memory

_IN_SIGHT = 80  # characters; a claim that starts later may be below the edge of a small screen


def _side(label: str, memory: Memory, claim: str, others_claim: str, whole: bool) -> Stack:
    """With what differs in the words that disagree. Unless it is `whole`, it starts at those."""
    if claim not in memory.text:
        claim = memory.text
    at = memory.text.index(claim)
    spans = [(at + start, at + stop) for start, stop in pages.unshared(claim, others_claim)]
    return pages.side(label, memory, spans, 0 if whole or at < _IN_SIGHT else at)


class Conflicts(View["Conflict"]):
    TITLE = "Conflicts"
    NOTHING = "No conflicts here. s looks for some among all notes."
    DEFAULT_CLASSES = "stacked"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("o", "prefer('older')", "the older holds", tooltip="older holds"),
        Binding("n", "prefer('newer')", "the newer holds", tooltip="newer holds"),
        Binding("b", "dismiss", "both are true", tooltip="both do"),
        Binding("c", "confirm", "confirm a suggestion", tooltip="confirm"),
        Binding("s", "scan", "scan all notes", tooltip="scan"),
    ]

    def fetching(self) -> Callable[[], Found[Conflict]]:
        given = self.browser.where | self.private
        given.pop("with_global", None)  # a project's conflicts include the global ones

        def fetch() -> Found[Conflict]:
            found = self.memory.conflicts(**given)
            confirmed = sum(each.confirmed for each in found)
            suggested = f" · {len(found) - confirmed:,} suggested" if len(found) > confirmed else ""
            return Found(found, counted(confirmed, "conflict") + suggested)

        return fetch

    def key(self, item: Conflict) -> Hashable:
        return item.older.project, item.older.id, item.newer.project, item.newer.id

    def lines(self, item: Conflict) -> tuple[Sequence[Part], Sequence[Part]]:
        state = ("open", "red") if item.confirmed else ("suggested", "yellow")
        return [title_of(item.newer)], dotted([state, (one_line(item.reason), "dim")])

    def drawing(self, item: Conflict) -> Drawing:
        older, newer = item.older_claim or item.older.text, item.newer_claim or item.newer.text
        whole = self.has_class("zoomed")
        return lambda width: pages.side_by_side(
            _side("Older", item.older, older, newer, whole),
            _side("Newer", item.newer, newer, older, whole),
        )

    async def _settle(
        self, did: str, method: Callable[..., Any], one: Memory, other: Memory
    ) -> None:
        call = partial(
            method, one.id, other.id, project=one.project or other.project, **self.private
        )
        await self.browser.settle(did, call, undo=partial(call, undo=True))

    @work
    async def action_prefer(self, which: str) -> None:
        if pair := self.rows.current:
            old, new = (pair.older, pair.newer) if which == "newer" else (pair.newer, pair.older)
            did = f"Superseded {one_line(old.id)} by {one_line(new.id)}"
            await self._settle(did, self.memory.supersede, old, new)

    @work
    async def action_dismiss(self) -> None:
        if pair := self.rows.current:
            await self._settle(
                "Dismissed the conflict", self.memory.dismiss, pair.older, pair.newer
            )

    @work
    async def action_confirm(self) -> None:
        if (pair := self.rows.current) and not pair.confirmed:
            await self._settle(
                "Confirmed the conflict", self.memory.confirm, pair.older, pair.newer
            )

    @work(group="scan")
    async def action_scan(self) -> None:
        if self.has_class("scanning"):
            return
        self.add_class("scanning")
        self.browser.say("Scanning…")
        notices = await in_thread(partial(self.memory.scan_conflicts, **self.private))
        self.remove_class("scanning")
        if isinstance(notices, VecmemError):
            self.browser.complain(notices)
        else:
            self.browser.say(("Scanned. ", "green"), ("; ".join(notices), "yellow"))
            self.reload()


class Repeats(View["Group"]):
    TITLE = "Repeats"
    NOTHING = "No two notes here say the same."
    DEFAULT_CLASSES = "stacked"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("M", "merge", "merge them into the left", tooltip="merge into the left"),
        Binding("w", "swap", "keep another of them", tooltip="keep another"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._kept: dict[Hashable, int] = {}

    def fetching(self) -> Callable[[], Found[Group]]:
        given = self.browser.where | self.private

        def fetch() -> Found[Group]:
            found = self.memory.duplicates(**given)
            return Found(found.groups, counted(len(found.groups), "group"), notices=found.notices)

        return fetch

    def key(self, item: Group) -> Hashable:
        return item.project, *item.ids

    def lines(self, item: Group) -> tuple[Sequence[Part], Sequence[Part]]:
        facts = [counted(len(item.ids), "note"), *self.elsewhere(item.project), ", ".join(item.ids)]
        return [title_of(item.memories[0])], dotted([(one_line(f, 200), "dim") for f in facts])

    def _parted(self, group: Group) -> tuple[Memory, list[Memory]]:
        others = list(group.memories)
        return others.pop(self._kept.get(self.key(group), 0) % len(others)), others

    def drawing(self, item: Group) -> Drawing:
        keep, others = self._parted(item)
        return lambda width: pages.side_by_side(
            pages.side("Keep", keep, pages.unshared(keep.text, others[0].text)),
            Stack(*(pages.side("Merge", o, pages.unshared(o.text, keep.text)) for o in others)),
        )

    def action_swap(self) -> None:
        if group := self.rows.current:
            self._kept[self.key(group)] = self._kept.get(self.key(group), 0) + 1
            self.turn_page()

    @work
    async def action_merge(self) -> None:
        if (group := self.rows.current) is None:
            return
        keep, others = self._parted(group)
        did = f"Merged {counted(len(others), 'repeat')} into {one_line(keep.id)}"
        if await self.browser.change(did, partial(self.memory.merge, keep, others, **self.private)):
            # Finding repeats again takes a while in a large store.
            self.rows.show([each for each in self.rows.items if each is not group], from_top=False)
            self.turn_page()
