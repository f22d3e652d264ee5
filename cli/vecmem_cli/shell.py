"""What a command runs in: the store that it opens, and where its answer goes."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from vecmem.core.errors import VecmemError
from vecmem.core.jsonable import dumps, to_json
from vecmem.text.defusing import escaped_json
from vecmem_cli.screen import Screen

if TYPE_CHECKING:
    from vecmem import Vecmem
    from vecmem.core.records import Progress


class Reply(NamedTuple):
    """A command's answer: `data` for --json, and `draw` for people."""

    data: Any
    draw: Callable[[Screen], object]
    notices: Sequence[str] = ()
    failure: VecmemError | None = None  # it did some of its work, or found faults


def usage(message: str, hint: str = "") -> VecmemError:
    return VecmemError("usage", message, hint)


class Shell:
    def __init__(self, home: str | None, as_json: bool) -> None:
        self.home, self.as_json = home, as_json
        self._memory: Vecmem | None = None
        self._json_begun = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._memory:
            self._memory.close()

    @property
    def memory(self) -> Vecmem:
        if self._memory is None:
            from vecmem import Vecmem

            self._memory = Vecmem(self.home)
        return self._memory

    @property
    def for_a_person(self) -> bool:
        return sys.stdout.isatty() and not self.as_json

    @contextmanager
    def progress(self) -> Iterator[Progress | None]:
        """Bars on stderr, where that is a terminal."""
        if not sys.stderr.isatty():
            yield None
            return
        from vecmem_cli.bars import Bars

        with Bars() as bars:
            yield bars

    def begin_json(self, key: str, items: Iterable[Any]) -> None:
        """Print a long list as it comes. The reply, or a failure, finishes the same object."""
        rest = (escaped_json(dumps(to_json(item))) for item in items)
        sys.stdout.write(f"{{{dumps(key)}: [{next(rest, '')}")
        self._json_begun = True
        try:
            for item in rest:
                sys.stdout.write(f", {item}")
        finally:
            sys.stdout.write("], ")

    def _end_json(self, result: dict[str, Any]) -> None:
        line = escaped_json(dumps(result))
        print(line.removeprefix("{") if self._json_begun else line)

    def answer(self, reply: Reply | None) -> int:
        """None is the reply of a command that has written its own output."""
        if reply is None:
            return 0
        if self.as_json:
            outcome = reply.failure.to_json() if reply.failure else {"ok": True}
            result = outcome | to_json(reply.data) | {"notices": list(reply.notices)} | outcome
            self._end_json(result)
        else:
            reply.draw(Screen(sys.stdout))
            sys.stdout.flush()
            for notice in reply.notices:
                Screen(sys.stderr).labelled("note:", "yellow", notice)
            if reply.failure:
                self.fail(reply.failure)
        sys.stdout.flush()
        return 1 if reply.failure else 0

    def fail(self, error: VecmemError) -> int:
        if self.as_json:
            self._end_json(error.to_json())
        else:
            screen = Screen(sys.stderr)
            screen.labelled("error:", "bold red", error.message)
            if error.hint:
                screen.labelled("hint:", "cyan", error.hint)
        return 2 if error.code == "usage" else 1
