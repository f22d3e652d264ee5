import pytest


@pytest.fixture
def plain(memory, no_model):
    """The store without a model, which is quicker where vectors do not matter."""
    no_model()
    return memory
