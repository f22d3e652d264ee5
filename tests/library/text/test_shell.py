import pytest
from hypothesis import given
from hypothesis import strategies as st

from vecmem.text.shell import read_line


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("cd x && FOO=1 pnpm -F api test | tail", ["pnpm test", "tail"]),
        ("pnpm run lint; sudo docker-compose -f a.yml up", ["pnpm lint", "docker compose up"]),
        ("uv run python -m pytest -q 2>&1", ["pytest"]),
        ("timeout 60 npx tsc -b || true", ["tsc", "true"]),
        ("git -C api push origin main", ["git push"]),
        ("gh pr create --title 'git push'", ["gh pr create"]),
        ("bash -lc 'make release'", ["make release"]),
        ("python manage.py migrate", ["manage.py migrate"]),
        ("xvfb-run npm test", ["npm test"]),
        ("echo git push # make clean", ["echo"]),
        ("cat > a <<'EOF'\nmake clean\nEOF\nmake \\\n  docs", ["cat", "make docs"]),
        ('git commit -m "$(cat <<\'EOF\'\nSay "hi"; make clean\nEOF\n)"', ["git commit"]),
    ],
)
def test_the_commands_of_a_line(line, names):
    assert [command.name for command in read_line(line).commands] == names


@pytest.mark.parametrize(
    ("line", "files"),
    [
        ("cat a.py 'my notes.md'", ["a.py", "my notes.md"]),
        ("cd api && sed -n 1,20p src/db.py", ["api/src/db.py"]),
        ("rg -n -A 3 setup.py src/db.py 2>/dev/null", ["src/db.py"]),
        ("head -n 5 a.py > b.txt 2>&1", ["b.txt", "a.py"]),
        ("cat $FILE *.py; ls a.py", []),
    ],
)
def test_the_files_of_a_line(line, files):
    assert read_line(line).files == files


@given(st.text("ab -=<>|&;()`'\"\\\n#$", max_size=40))
def test_any_line_can_be_read(line):
    assert all(command.name.startswith(command.program) for command in read_line(line).commands)
