"""`vecmem browse` on 100,000 memories: its first screen, a search, and keys during a search."""

import asyncio
import sys
import time
from collections import defaultdict
from statistics import median, quantiles

from textual import events

from tests.benchmarks import scale
from tests.benchmarks.harness import COMMAND, scratch_store, table
from tests.browsing import browsing
from tests.terminal import Terminal

COUNT, ROUNDS = 100_000, 11
EMPTY_APP = """
from textual.app import App
from textual.widgets import Static

class Empty(App):
    def compose(self):
        yield Static("drawn")

Empty().run()
"""


def _ms_since(started):
    return 1000 * (time.perf_counter() - started)


def first_screen(memory):
    """From the start of a process on a terminal, until each part has been drawn."""
    programs = (
        ([sys.executable, "-c", EMPTY_APP], {"empty": "drawn"}),
        ([COMMAND, "browse", "--home", memory.home], {"list": " memories", "page": "About"}),
    )
    times = defaultdict(list)
    for _ in range(ROUNDS):
        for words, parts in programs:
            started = time.perf_counter()
            with Terminal(words, cwd=memory.cwd) as terminal:
                for part, text in parts.items():
                    terminal.wait_for(text)
                    times[part].append(_ms_since(started))
    return [median(times[part]) for part in ("list", "page", "empty")]


async def searching(memory, queries):
    """From a query's last key until its hits are in the list, in turn with a plain `recall`."""
    searches, recalls, keys = [], [], []
    async with browsing(memory) as user:
        await user.press("slash")
        view = user.app.view

        async def until(condition, key):
            started = time.perf_counter()
            user.app.post_message(events.Key(key, key))
            while not condition():
                await asyncio.sleep(0.001)
            return _ms_since(started)

        for query in queries:
            view.search.value = query[:-1]
            view.search.cursor_position = len(query)
            await user.settle()
            before = view.rows.items
            searches.append(await until(lambda old=before: view.rows.items is not old, query[-1]))
            await user.settle()
            started = time.perf_counter()
            memory.recall(query, reinforce=False)
            recalls.append(_ms_since(started))
            for key in "abc":  # each of these starts a search, or finds one under way
                wanted = view.search.value + key
                keys.append(await until(lambda new=wanted: view.search.value == new, key))
                await asyncio.sleep(0.03)
            await user.settle()
    return median(searches), median(recalls), keys


def measure(memory, queries):
    listed, page, empty = first_screen(memory)
    search, recall, keys = asyncio.run(searching(memory, queries))
    rows = [
        ["first screen, with its list", listed, "an empty Textual app", empty, listed / empty],
        ["and with the page beside it", page, "the same", empty, page / empty],
        ["a search", search, "a warm recall", recall, search / recall],
    ]
    table(f"browse, on {COUNT:,} memories", ("", "ms", "against", "ms", "ratio"), rows)
    slow = quantiles(keys, n=20)[-1]
    print(f"\nA key during a search takes {median(keys):.0f} ms; 95% take under {slow:.0f} ms.")


def run(options):
    if options.has("locomo"):
        with scratch_store() as memory:
            assert memory.import_records(scale.records(options.data, 0, COUNT - 1)).ok
            memory.store("The newest note is short, so that its facts are on the first screen.")
            measure(memory, scale.questions(options.data)[::2])
