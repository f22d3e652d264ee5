import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.conftest import git, make_repository
from vecmem.core.config import Config
from vecmem_adapters.claude_memory.guard import denial, judge
from vecmem_adapters.machine.claude_folders import memory_folder


def listing(count, width=40):
    return "".join(f"- [Note {n}](n{n}.md) ".ljust(width, "x") + "\n" for n in range(count))


def default_index(project, config=None):
    slug = re.sub("[^A-Za-z0-9]", "-", str(project))
    return (config or Path.home() / ".claude") / "projects" / slug / "memory" / "MEMORY.md"


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="")


@pytest.fixture
def index():
    path = default_index(Path.cwd())
    path.parent.mkdir(parents=True)
    return path


@pytest.fixture
def claude(index, home):
    def call(tool, path=index, cwd=None, **arguments):
        payload = {"tool_name": tool, "tool_input": {"file_path": str(path), **arguments}}
        return denial("claude", payload | {"cwd": str(cwd or Path.cwd())}, home)

    return call


@pytest.fixture
def opencode(home):
    return lambda tool, **args: denial(
        "opencode", {"tool": tool, "args": args, "cwd": str(Path.cwd())}, home
    )


@pytest.mark.parametrize(
    ("at_limit", "over", "said"),
    [
        (listing(190), listing(191), "191 lines (the limit is 190)"),
        (listing(100, 239), listing(100, 239) + "x", "24,001 characters (the limit is 24,000)"),
        (listing(1, 250), listing(1, 251), "251 characters at line 1 (the limit is 250)"),
    ],
    ids=["lines", "characters", "entry"],
)
def test_each_limit_is_exact(claude, index, home, at_limit, over, said):
    assert claude("Write", content=at_limit) is None
    assert claude("Write", content=at_limit.replace("\n", "\r\n").replace("x", "한")) is None
    assert said in claude("Write", content=over)
    assert not index.exists() and not home.exists()


def test_the_reason_gives_both_sizes_and_the_five_longest_entries(claude, index):
    put(index, listing(2))
    reason = claude("Write", content="".join("e" * n + "\n" for n in range(1, 201)))
    assert "82 characters in 2 lines" in reason and "20,300 characters in 200 lines" in reason
    assert re.findall(r"line (\d+), ", reason) == ["200", "199", "198", "197", "196"]


def test_an_edit_is_judged_by_its_result(claude, index):
    put(index, listing(100).replace("\n", "\r\n"))
    assert claude("Edit", old_string="x\n- [Note 7]", new_string="\n" * 91 + "- [Note 7]") is None
    assert "191 lines" in claude("Edit", old_string="x\n- [Note 7]", new_string="\n" * 92 + "-")
    assert "200 lines" in claude("Edit", old_string=") ", new_string=")\n", replace_all=True)
    assert claude("Edit", old_string=") ", new_string=")\n") is None  # the host refuses it


def test_edits_apply_in_turn_and_can_make_the_file(claude):
    grow = {"old_string": "", "new_string": listing(191)}
    trim = {"old_string": listing(2), "new_string": ""}
    assert "191 lines" in claude("MultiEdit", edits=[grow])
    assert claude("MultiEdit", edits=[grow, trim]) is None


def test_a_bloated_index_can_always_be_cut_down(claude, index):
    put(index, listing(300, 300))
    assert claude("Write", content=listing(299, 300)) is None
    assert claude("Write", content=listing(250, 40) + "y" * 900) is None
    assert claude("Write", content=listing(300, 300)) is None
    assert claude("Write", content=listing(301, 300))


def test_an_old_long_entry_does_not_block_other_writes(claude, index):
    put(index, "a" * 400 + "\n")
    assert claude("Write", content=listing(3) + "a" * 400) is None
    assert claude("Write", content=listing(3) + "b" * 390) is None
    assert "401 characters" in claude("Write", content="a" * 401 + "\n")
    assert "at line 2" in claude("Write", content=("a" * 400 + "\n") * 2)


@given(st.lists(st.text("ab \t", max_size=9), max_size=12), st.data())
def test_deleting_passes_and_what_passes_grows_past_no_limit(lines, data):
    config = Config(guard_max_characters=30, guard_max_lines=5, guard_max_entry=6)
    before = "\n".join(lines)
    start, end = sorted(data.draw(st.integers(0, len(before))) for _ in range(2))
    assert judge(before, before[:start] + before[end:], config) is None
    after = before[:start] + data.draw(st.text("a\n", max_size=20)) + before[end:]
    if judge(before, after, config) is None:
        assert len(after) <= max(len(before), 30)
        assert after.rstrip().count("\n") <= max(before.rstrip().count("\n"), 4)


def test_the_limits_come_from_the_settings(claude, home):
    put(
        home / "config.toml",
        "guard_max_lines = 3\nguard_max_entry = 500\nguard_max_characters = 600",
    )
    assert claude("Write", content=listing(1, 500)) is None
    assert "(the limit is 600) and grow it to 4 lines" in claude("Write", content=listing(4, 200))


def test_only_an_index_that_claude_loads_is_guarded(claude, index):
    others = (
        "MEMORY.md",
        "memory/MEMORY.md",
        index.parent / "a/MEMORY.md",
        index.with_name("a.md"),
    )
    assert [claude("Write", path, content=listing(300)) for path in others] == [None] * 4
    for path in (default_index("/another"), index.parent / "a/../MEMORY.md"):
        assert claude("Write", path, content=listing(300))


def test_a_memory_folder_linked_into_the_project_is_guarded_by_both_names(claude, index):
    index.parent.rmdir()
    Path("notes").mkdir()
    index.parent.symlink_to(Path("notes").absolute())
    assert claude("Write", "notes/MEMORY.md", content=listing(300))
    assert claude("Write", content=listing(300))


def test_claude_config_dir_moves_the_index(claude, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "moved"))
    assert claude("Write", default_index(Path.cwd(), tmp_path / "moved"), content=listing(300))
    assert claude("Write", content=listing(300)) is None


@pytest.mark.parametrize(
    "settings", ["user/.claude/settings.json", "api/.claude/settings.local.json"]
)
def test_auto_memory_directory_moves_the_index(claude, tmp_path, settings):
    inside = make_repository(tmp_path / "api") / "src"
    put(tmp_path / "api/.claude/settings.json", "{ not json")
    put(tmp_path / settings, json.dumps({"autoMemoryDirectory": "~/kept"}))
    assert claude("Write", Path.home() / "kept/MEMORY.md", inside, content=listing(300))
    assert memory_folder(inside) == Path.home() / "kept"


def test_worktrees_and_subfolders_share_the_main_checkouts_memory(tmp_path):
    main = make_repository(tmp_path / "내 api_v2.0")
    git(main, "commit", "--allow-empty", "-m", "first")
    git(main, "worktree", "add", tmp_path / "fix")
    expected = default_index(main).parent
    assert memory_folder(tmp_path / "fix" / "src") == memory_folder(main) == expected


def test_a_very_long_project_path_finds_its_shortened_folder(tmp_path):
    project = tmp_path / ("p" * 210)
    whole = default_index(project).parents[1]
    folder = whole.with_name(whole.name[:200] + "-1a2b3c") / "memory"
    folder.mkdir(parents=True)
    assert memory_folder(project) == folder


def test_opencode_writes_and_edits(opencode, index):
    put(index, listing(100))
    path = str(index)
    split = {"oldString": ") ", "newString": ")\n", "replaceAll": True}
    assert "191 lines" in opencode("write", filePath=path, content=listing(191))
    assert "200 lines" in opencode("edit", filePath=path, **split)
    assert "200 lines" in opencode("multiedit", filePath=path, edits=[split])


def test_opencode_patches(opencode, index):
    def patch(body):
        return opencode("apply_patch", patchText=f"*** Begin Patch\n{body}\n*** End Patch")

    put(index, listing(190))
    put(Path("draft.md"), listing(195))
    first, update = listing(1), f"*** Add File: a.md\n+a\n*** Update File: {index}\n@@\n"
    assert "191 lines" in patch(f"{update} {first}+- new")
    assert "191 lines" in patch(f"{update}+- new")
    assert patch(f"{update}-{first}+- new") is None
    assert patch(f"{update} no such line\n+- new") is None
    assert "200 lines" in patch(f"*** Add File: {index}" + "\n+-" * 200)
    assert "194 lines" in patch(f"*** Update File: draft.md\n*** Move to: {index}\n@@\n-{first}")


def test_memory_save_adds_or_replaces_one_entry(opencode, index):
    def save(file, description):
        return opencode("memory_save", file_name=file, name="T", description=description)

    put(index, listing(190))
    assert "191 lines" in save("fresh", "short")
    assert save("n5", "a few more words than it had before") is None
    assert "at line 6" in save("n5.md", "long " * 60)


JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.sampled_from(["", "\0MEMORY.md", "~no/MEMORY.md"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("old_string"), inner),
    max_leaves=4,
)
NAMES = "file_path content old_string new_string edits patchText file_name name description"


@given(
    tool=st.sampled_from(["Write", "Edit", "MultiEdit", "memory_save", "patch", "Bash"]) | JSON,
    arguments=st.dictionaries(st.sampled_from(NAMES.split()), JSON) | JSON,
    cwd=JSON,
)
def test_what_cannot_be_understood_passes(index, home, tool, arguments, cwd):
    if isinstance(arguments, dict):
        arguments = {"file_path": str(index)} | arguments
    assert denial("claude", {"tool_name": tool, "tool_input": arguments, "cwd": cwd}, home) is None


def test_an_ordinary_write_imports_nothing_more():
    code = (
        "import sys, vecmem_adapters; known = set(sys.modules)\n"
        "from vecmem_adapters.claude_memory.guard import denial\n"
        "denial('claude', {'tool_name': 'Write', 'tool_input': {'file_path': 'a.py'}}, None)\n"
        "print(*sorted(n.rpartition('.')[2] for n in set(sys.modules) - known - {'__future__'}))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert loaded == ["claude_memory", "guard", "writes"]
