"""What every view asks of the app: to say something, put a question, and make or undo a change."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar, cast

from textual import events, work
from textual.app import App
from textual.screen import Screen
from textual.widgets import Input, Static

from vecmem.core.errors import VecmemError
from vecmem.core.records import CURRENT
from vecmem.text.safe import one_line
from vecmem_cli.browse.jobs import attempt, in_thread
from vecmem_cli.screen import Part, styled
from vecmem_cli.views.words import age, counted, short_paths

if TYPE_CHECKING:
    from vecmem import Changed, Vecmem

Answer = TypeVar("Answer")
Undo = Callable[[], Any]


class Session(App[None]):
    """`where` has the keywords by which `list` chooses projects, and holds for every view."""

    def __init__(self, memory: Vecmem, where: dict[str, Any], private: bool) -> None:
        super().__init__(ansi_color=True)  # the terminal's own palette, light or dark
        self.theme, self.animation_level = "ansi-dark", "none"
        self.memory, self.where, self.private = memory, where, private
        self.here = memory.project_name()
        self.message_line = Static(id="message")
        self._undos: list[tuple[str, Undo | None]] = []
        self._changing = asyncio.Lock()
        self._opening: Awaitable[None] | None = None

    @property
    def place(self) -> str | None:
        """The name of the project that is shown. None if all are."""
        if self.where.get("all_projects"):
            return None
        project = self.where.get("project", CURRENT)
        return (self.here if project is CURRENT else project) or "global"

    def reload(self, *, from_top: bool = False) -> None:
        """Read the store again."""
        raise NotImplementedError

    async def on_event(self, event: events.Event) -> None:
        """A key has its effect before the next is looked at.

        Textual would queue them, and over a slow link the d of `/deploy` would then reach the list.
        """
        if not isinstance(event, events.Key) or event.is_forwarded:
            await super().on_event(event)
            return
        self.message_line.display = False
        if opening := self._opening:
            self._opening = None
            await opening
        bound = None if isinstance(self.focused, Input) else self.active_bindings.get(event.key)
        if bound and await self.run_action(bound.binding.action, bound.node):
            await asyncio.sleep(0)  # an action that is a worker gets as far as its first question
        else:
            await super().on_event(event)

    async def action_quit(self) -> None:
        async with self._changing:
            self.exit()

    def lending_the_terminal(self) -> AbstractContextManager[None]:
        return nullcontext() if self.is_headless else self.suspend()

    # Messages and questions

    def say(self, *parts: Part) -> None:
        """Until the next key."""
        self.message_line.update(styled(*parts))
        self.message_line.display = True

    def complain(self, error: VecmemError) -> None:
        hint = f" ({one_line(error.hint)})" if error.hint else ""
        self.say((f"error: {one_line(error.message)}", "bold red"), hint)

    async def ask(self, dialog: Screen[Answer]) -> Answer:
        answer = asyncio.get_running_loop().create_future()
        self._opening = self.push_screen(dialog, answer.set_result)
        return cast(Answer, await answer)

    async def confirm(self, question: str, subjects: Sequence[str] = ()) -> bool:
        from vecmem_cli.browse.dialogs import Confirm

        return await self.ask(Confirm(question, subjects))

    async def choose(
        self, question: str, options: Sequence[tuple[str, Any]], typed: str = ""
    ) -> tuple[Any] | None:
        from vecmem_cli.browse.dialogs import Choose

        return await self.ask(Choose(question, options, typed))

    def projects(self) -> list[str]:
        """Not in a thread: keys that are typed meanwhile are meant for the dialog that follows."""
        found = attempt(self.memory.projects)
        return [] if isinstance(found, VecmemError) else [project.name for project in found]

    # Changes

    def _done(self, did: str, undo: Undo | None, notices: Sequence[str]) -> None:
        self._undos.append((did, undo))
        self.say((f"{did}. ", "green"), ("u undoes it. " if undo else "", "dim"), _joined(notices))
        self.reload()

    def changed(self, did: str, batch: int | None, notices: Sequence[str]) -> None:
        if batch is None:
            self.say("Nothing changed. ", _joined(notices))
        else:
            self._done(did, partial(self.memory.undo, batch, private=self.private), notices)

    async def change(self, did: str, call: Callable[[], Changed]) -> bool:
        """Make a change that is a batch. False if it was refused."""
        async with self._changing:
            result = await in_thread(call)
            if isinstance(result, VecmemError):
                self.complain(result)
                return False
            self.changed(did, result.batch, result.notices)
            return True

    async def settle(self, did: str, call: Callable[[], Any], undo: Undo | None) -> None:
        """Make a change that has its own inverse, or none."""
        async with self._changing:
            result = await in_thread(call)
            if isinstance(result, VecmemError):
                self.complain(result)
            else:
                self._done(did, undo, getattr(result, "notices", ()))

    async def _from_before(self) -> tuple[str, Undo] | None:
        """The store's last batch, which was not made here, and so is asked about."""
        found = await in_thread(partial(self.memory.undoable, private=self.private))
        if isinstance(found, VecmemError) or not found:
            self.say("There is nothing to undo.")
            return None
        last = found[0]
        what = f"{last.action.replace('_', ' ')} of {counted(last.count, 'memory')}"
        if not await self.confirm(
            f"Undo the {what}, {age(last.at)}?", [short_paths(last.about, self.memory.cwd)]
        ):
            return None
        return what, partial(self.memory.undo, last.batch, private=self.private)

    @work
    async def action_undo(self) -> None:
        async with self._changing:  # one that is under way is the last
            last = self._undos.pop() if self._undos else None
        if (last := last or await self._from_before()) is None:
            return
        did, undo = last
        if undo is None:
            self.say(f"{did}: that has no undo, but the opposite key corrects it.")
            return
        async with self._changing:
            result = await in_thread(undo)
        if isinstance(result, VecmemError):
            if result.code == "busy":
                self._undos.append(last)
            self.complain(result)
            return
        kept = getattr(result, "kept", 0)
        notices = [f"left {kept:,} that changed since"] if kept else []
        self.say(("Undone: ", "green"), f"{did[:1].lower()}{did[1:]}. ", _joined(notices))
        self.reload()


def _joined(notices: Sequence[str]) -> Part:
    return one_line("; ".join(notices)), "yellow"
