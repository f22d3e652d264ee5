import pytest

from tests.hosts.machine import Machine
from tests.hosts.model import Model
from tests.hosts.pinned import WANTED


@pytest.fixture
def machine(request, tmp_path, sandbox):
    if request.module.HOST not in WANTED:
        pytest.skip("not among HOSTS")
    with Model() as model:
        yield Machine(tmp_path, model)
        model.shutdown()
