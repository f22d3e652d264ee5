import pytest

from tests.conftest import make_repository


@pytest.fixture
def api(tmp_path):
    return make_repository(tmp_path / "api")


@pytest.fixture
def load(cli):
    return lambda *words: cli("import", *words, "--no-embed", "--json").json
