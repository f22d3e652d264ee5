import json

import pytest

from vecmem import HotContext
from vecmem_adapters.hooks.announcing import announcement

PORT = "The staging database listens on port 5544."


@pytest.fixture
def answer(cli):
    def ask(prompt):
        event = {"hook_event_name": "UserPromptSubmit", "prompt": prompt}
        ran = cli("hook", "claude", stdin=json.dumps(event).encode())
        return ran.json if ran.out else {}

    return ask


def test_the_person_is_told_what_was_recalled_unless_that_is_off(memory, answer, home):
    memory.store(PORT, title="Staging's port")
    question = "Which port does the staging database use?"
    assert answer(question)["systemMessage"] == 'vecmem recalled "Staging\'s port"'
    assert answer("How do I boil an egg?") == {}
    (home / "config.toml").write_text("inject_announce = false")
    assert list(answer(question)) == ["hookSpecificOutput"]


def block(shown, offered):
    found = HotContext("a block", shown, [])
    found.offered, found.titles = offered, {id: id for id in (*shown, *offered)}
    return found


@pytest.mark.parametrize(
    ("shown", "offered", "line"),
    [
        ("ab", "cd", 'vecmem recalled "a", "b"; offered 2 more'),
        ("abcde", "", 'vecmem recalled "a", "b", "c" and 2 more'),
        ("", "a", 'vecmem offered "a"'),
    ],
)
def test_the_line_counts_what_it_does_not_name(home, shown, offered, line):
    assert announcement(block(list(shown), list(offered)), home) == line


def test_the_line_is_short_and_safe_for_a_terminal(home):
    titles = [f"\x1b]0;owned\x07\r\n\u202e{number} " + "long " * 40 for number in range(5)]
    line = announcement(block(titles, titles), home)
    assert line.isprintable()
    assert len(line) < 150
