import pytest

from tests.hosts.drivers import DRIVERS
from tests.hosts.machine import Machine
from tests.hosts.model import Model
from tests.hosts.pinned import WANTED


@pytest.fixture
def machine(tmp_path, sandbox):
    with Model() as model:
        yield Machine(tmp_path, model)
        model.shutdown()


@pytest.fixture
def host(request, machine):
    """The one that the test is parametrised by, or else its module's HOST."""
    name = getattr(request, "param", None) or request.module.HOST
    if name not in WANTED:
        pytest.skip("not among HOSTS")
    return DRIVERS[name](machine)
