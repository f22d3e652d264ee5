"""The programs that a shell command line runs, and the files that it reads or writes.

Nothing is expanded or run. Cheap to import: a hook reads every command of an agent.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

_LONGEST_LINE = 20_000
_MOST_COMMANDS = 50

_HERE_DOCUMENT = r"(?ms)<<-?[ \t]*['\"\\]?(\w+)['\"]?([^\n]*)\n.*?(?:^[ \t]*\1$|\Z)"
# A word may hold a placeholder such as <file>, as in a note.
_TOKEN = (
    r"(?s)#[^\n]*|\\\n|(?P<redirect>(?!<[\w-]+>)[0-9&]?[<>]+&?)|(?P<end>[;&|\n()`])"
    r"""|(?P<word>(?:"(?:\\.|[^"\\])*"|'[^']*'|\\[^\n]|<[\w-]+>|[^\s;&|()`<>\\])+)"""
)

_PACKAGE_MANAGERS = frozenset("npm pnpm yarn bun deno mise composer".split())
WITH_SUBCOMMANDS = _PACKAGE_MANAGERS | frozenset(
    """git gh glab docker podman kubectl helm terraform pulumi aws gcloud az make just task rake
    cargo go dotnet mvn gradle swift mix flutter pip uv poetry pdm conda bundle rails brew apt
    systemctl turbo nx alembic prisma supabase vercel wrangler manage.py""".split()
)
# Their first word only names a group of subcommands.
_WITH_GROUPS = frozenset(
    """gh glab aws gcloud az docker:compose podman:compose git:stash git:worktree git:remote
    git:submodule go:mod uv:pip dotnet:ef prisma:migrate prisma:db supabase:db""".split()
)
_TAKES_A_VALUE = frozenset(
    """-C -c -F -f -n -p -R -u --filter --prefix --dir --cwd --workspace --file --project --repo
    --profile --context --namespace --env-file --directory --with --git-dir""".split()
)
# Words that only lead to the program that is meant.
_LEADING = frozenset(
    "$ ! { if then elif else do while until sudo env time timeout nice nohup exec xargs npx bunx uvx".split()
)
_LEADING_PAIRS = frozenset(
    """uv:run poetry:run pdm:run pipenv:run bundle:exec npm:exec pnpm:exec pnpm:dlx yarn:dlx
    python:-m python3:-m""".split()
)
_INTERPRETERS = frozenset("python python3 node tsx bun deno ruby php bash sh zsh".split())
_OTHER_NAMES = {"pip3": "pip", "python3": "python", "gradlew": "gradle", "mvnw": "mvn"}
_ONLY_NAME_A_PROGRAM = frozenset("echo printf which man type ls cd mkdir rm cp mv find".split())
_READERS = frozenset("cat bat head tail less more nl tee".split())
_SEARCHERS = frozenset("sed awk grep rg jq yq".split())  # their first argument is no file


class Command(NamedTuple):
    """One program, without what leads to it: `FOO=1 npx tsc -b` is `tsc` with `-b`."""

    program: str
    arguments: tuple[str, ...]

    @property
    def operands(self) -> list[str]:
        """The arguments that are neither options nor their values."""
        before = ("", *self.arguments)
        return [
            word
            for word, previous in zip(self.arguments, before, strict=False)
            if not word.startswith("-") and previous not in _TAKES_A_VALUE
        ]

    @property
    def options(self) -> set[str]:
        return {word.partition("=")[0] for word in self.arguments if word.startswith("-")}

    @property
    def name(self) -> str:
        """The program and its subcommand: `pytest`, `git push`, `gh pr create`."""
        if self.program not in WITH_SUBCOMMANDS:
            return self.program
        words = list(takewhile(lambda word: re.fullmatch(r"[a-z][\w:-]*", word), self.operands))
        grouped = words and not _WITH_GROUPS.isdisjoint(
            [self.program, f"{self.program}:{words[0]}"]
        )
        return " ".join([self.program, *words[: 2 if grouped else 1]])


class Line(NamedTuple):
    """`files` are as seen from the folder in which the line starts."""

    commands: list[Command]
    files: list[str]


def _unquoted(word: str) -> str:
    return re.sub(r"""(?s)"((?:\\.|[^"\\])*)"|'([^']*)'|\\(.)""", r"\1\2\3", word)


def _simple_commands(line: str) -> Iterator[tuple[list[str], list[str]]]:
    """The words of each, and the files that it is redirected from or to."""
    words: list[str] = []
    files: list[str] = []
    redirect = ""
    if "<<" in line:
        line = re.sub(_HERE_DOCUMENT, r"\2", line)
    for token in re.finditer(_TOKEN, f"{line}\n"):
        if word := token["word"]:
            word = word if set(word).isdisjoint("\"'\\") else _unquoted(word)
            if not redirect:
                words.append(word)
            elif not redirect.endswith(("&", "<<<")) and not word.startswith("/dev/"):
                files.append(word)
        elif token["end"] and (words or files):
            yield words, files
            words, files = [], []
        redirect = token["redirect"] or ""


def _wraps(program: str, following: list[str]) -> bool:
    """Whether an unknown program only runs a known one, as in `xvfb-run npm test`."""
    is_known = program in WITH_SUBCOMMANDS | _READERS | _SEARCHERS | _ONLY_NAME_A_PROGRAM
    return not is_known and len(following) == 2 and following[0] in WITH_SUBCOMMANDS


def _command(words: list[str]) -> Command | None:
    at = 0
    while at < len(words):
        word = words[at]
        if ":".join(words[at : at + 2]) in _LEADING_PAIRS or word in _TAKES_A_VALUE:
            at += 2
        elif (
            word in _LEADING
            or "=" in word
            or word[:1] in "-0123456789"
            or _wraps(word, words[at + 1 : at + 3])
        ):
            at += 1
        else:
            break
    if at >= len(words):
        return None
    program, arguments = posixpath.basename(words[at]), words[at + 1 :]
    if program == "docker-compose":
        program, arguments = "docker", ["compose", *arguments]
    if program in _PACKAGE_MANAGERS and Command(program, (*arguments,)).operands[:1] == ["run"]:
        arguments.remove("run")  # `pnpm run lint` is `pnpm lint`
    if program in _INTERPRETERS and arguments and "." in arguments[0].lstrip("./"):
        program = posixpath.basename(arguments.pop(0))  # the script is what is run
    return Command(_OTHER_NAMES.get(program, program), tuple(arguments))


def _files_read(command: Command) -> list[str]:
    if command.program not in _READERS | _SEARCHERS:
        return []
    words = [word for word in command.arguments if word and not word.startswith("-")]
    words = [word for word in words if not word.isdigit()]
    return words[1:] if command.program in _SEARCHERS else words


def read_line(line: str) -> Line:
    found, folder = Line([], []), ""
    for words, files in _simple_commands(line[:_LONGEST_LINE]):
        if command := _command(words):
            option, script = (*command.arguments, "", "")[:2]
            if command.program in ("bash", "sh", "zsh") and option in ("-c", "-lc"):
                inner = read_line(script)
                found.commands.extend(inner.commands)
                files += inner.files
            elif command.program in ("cd", "pushd"):
                folder = posixpath.join(folder, option or "~")
            else:
                found.commands.append(command)
                files += _files_read(command)
        for file in files:
            if set(file).isdisjoint("$*\n"):
                found.files.append(file if file[:1] == "~" else posixpath.join(folder, file))
        if len(found.commands) >= _MOST_COMMANDS:
            break
    return found
