"""What hooks and servers call."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vecmem.api.base import Base, PathLike
from vecmem.core.records import CURRENT

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from vecmem.core.records import ProjectChoice
    from vecmem.injection.hot_context import HotContext
    from vecmem.remember.handoffs import Handoff
    from vecmem.remember.storing import Stored


class Agents(Base):
    def hot_context(
        self,
        prompt: str | None = None,
        *,
        session: str | None = None,
        start: bool | None = None,
        holding: Iterable[str] | None = None,
        lasting: bool = True,
        limit: int | None = None,
        max_bytes: int | None = None,
        loaded: Iterable[PathLike] = (),
        explain: bool = False,
        files: Iterable[PathLike] | None = None,
        command: str | None = None,
        failure: str | None = None,
        deliver: Callable[[HotContext], bool] | None = None,
    ) -> HotContext:
        """A block for an agent: what is relevant to a prompt, or what a conversation starts with.

        A `session` is shown nothing twice. After a compaction or a fork, `holding` names the ids
        that it has. With `lasting=False` the host drops this block when the turn ends, so its
        memories may come again. `start=True` with a prompt gives both parts. Nothing is taken
        from the files that the host has `loaded` itself.

        For an action, give the `files` that the agent has read or changed, the `command` that
        it has run, or the output of its `failure`. That loads no model.

        A caller with a deadline gives `deliver`, which gets the block before it is recorded as
        shown. If that returns False, it is not recorded.
        """
        from vecmem.injection.hot_context import hot_context

        action = None
        if (files, command, failure) != (None, None, None):
            from vecmem.injection.action_notes import checked_action

            action = checked_action(self.cwd, files, command, failure)
        start = (prompt is None and action is None) if start is None else start
        return hot_context(
            self._workspace,
            prompt,
            action=action,
            session=session,
            start=start,
            holding=holding,
            lasting=lasting,
            limit=limit,
            max_bytes=max_bytes,
            loaded=loaded,
            explain=explain,
            deliver=deliver,
        )

    def import_brief(
        self, source: str, brief: object, *, project: ProjectChoice = CURRENT
    ) -> Stored:
        """Store another agent's brief, as text or JSON, as an episodic memory."""
        from vecmem.remember.handoffs import import_brief

        return import_brief(self._workspace, source, brief, project)

    def handoff(
        self, summary: str, *, title: str | None = None, ids: Sequence[str] = ()
    ) -> Handoff:
        """Write a summary under docs/handoffs, and have the next conversation told of it."""
        from vecmem.remember.handoffs import handoff

        return handoff(self._workspace, summary, title, [ids] if isinstance(ids, str) else ids)

    def warm(self) -> bool:
        """Load the model now, so that the first recall is quick. False if there is none."""
        from vecmem.recall import answer  # noqa: F401

        return self._workspace.model([]) is not None
