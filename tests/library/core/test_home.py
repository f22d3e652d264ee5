import pytest

from vecmem import Vecmem, VecmemError


@pytest.mark.parametrize(
    "act",
    [
        lambda memory, path: memory.store("A note.", file=path),
        lambda memory, path: memory.import_file(path),
        lambda memory, path: memory.export(path),
        lambda memory, path: memory.backup(path),
        lambda memory, path: memory.restore(path),
        lambda memory, path: memory.use_model(path),
        lambda memory, path: Vecmem(path),
    ],
)
def test_the_home_of_an_unknown_user_is_named(memory, act):
    with pytest.raises(VecmemError, match="~nobody-here"):
        act(memory, "~nobody-here/x")


def test_a_file_whose_name_starts_with_a_tilde_is_a_file(memory):
    (memory.cwd / "~draft.md").write_text("Draft.")
    stored = memory.store("A note.", file="~draft.md")
    assert memory.show(stored.id).file_state == "unchanged"
