import pytest


@pytest.fixture
def load(cli):
    return lambda *words: cli("import", *words, "--no-embed", "--json").json


@pytest.fixture
def stored(memory):
    """Every memory, by its text, in the order of the texts."""

    def by_text(**filters):
        found = memory.list(all_projects=True, **filters)
        return {each.text: each for each in sorted(found, key=lambda each: each.text)}

    return by_text
