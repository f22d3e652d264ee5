"""Drive `vecmem browse` with Textual's pilot, and read its screen."""

import asyncio
from contextlib import asynccontextmanager

from textual.screen import ModalScreen

from vecmem_cli.browse.app import Browser


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    def _is_waiting_for_the_store(self):
        """A worker that is an action may be waiting for the answer to a dialog."""
        asking = isinstance(self.app.screen, ModalScreen)
        return any(
            not worker.is_finished and not (asking and worker.name.startswith("action_"))
            for worker in self.app.workers
        )

    async def settle(self):
        async with asyncio.timeout(120):
            await self.pilot.pause(0)
            while self._is_waiting_for_the_store():
                await self.pilot.pause(0.005)
            await self.pilot.pause(0)

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.settle()

    async def type(self, words):
        await self.pilot.press(*words)
        await self.settle()

    @property
    def strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.strips)

    @property
    def listed(self):
        return [item.id for item in self.app.view.rows.items]


@asynccontextmanager
async def browsing(memory, size=(80, 24), where=None, **options):
    with memory.monitor() as monitor:
        app = Browser(memory, monitor, where or {}, **options)
        async with app.run_test(size=size) as pilot:
            user = User(pilot)
            await user.settle()
            yield user
