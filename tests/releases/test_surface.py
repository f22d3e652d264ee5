"""A later release may add to what an earlier one offered, but never remove or change it."""

import pytest

from tests.releases.machine import Machine
from tests.releases.record import records
from tests.releases.surface import SECTIONS, broken

SUBJECTS = [
    pytest.param(section, subject, facts, id=f"{version}: {section}: {subject}")
    for version, record in records("surface").items()
    for section, subjects in record.items()
    for subject, facts in subjects.items()
]


@pytest.fixture(scope="module")
def observed(tmp_path_factory, model_folder):
    """A section as it is now. Each is looked at once, even if that fails."""
    seen = {}

    def observe(section):
        if section not in seen:
            seen[section] = None
            with Machine(tmp_path_factory.mktemp(section), model_folder) as machine:
                seen[section] = SECTIONS[section](machine)
        assert seen[section], f"{section} could not be observed; its first failure says why"
        return seen[section]

    return observe


@pytest.mark.parametrize(("section", "subject", "released"), SUBJECTS)
def test_what_was_released_is_still_there(observed, section, subject, released):
    changes = broken(released, observed(section).get(subject))
    assert not changes, f"{subject}: {'; '.join(changes)}"


@pytest.mark.parametrize(
    ("now", "changes"),
    [
        (["id", "requires id", "limit"], []),
        (["id"], []),
        (["requires id"], ["lost: id"]),
        (["id", "requires limit"], ["now requires limit"]),
        (None, ["it is gone"]),
    ],
)
def test_only_additions_pass(now, changes):
    assert broken(["id", "requires id"], now) == changes
