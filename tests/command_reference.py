"""Write docs/commands.md from the commands' declarations. `make reference` runs it."""

import inspect
import re
import textwrap
from pathlib import Path

from vecmem_cli import spec

PAGE = Path(__file__).parents[1] / "docs" / "commands.md"
OPENING = """\
<!-- Written by `make reference` from the declarations in cli/vecmem_cli. Edit those instead. -->

# Commands

`vecmem COMMAND --help` prints the same descriptions, and `vecmem --install-completion` sets up
your shell. [Using the command line](command-line.md) covers what the commands have in common:
JSON output, errors, projects, records and limits."""

# Help is plain text, in which Markdown would take <x> for a tag and | for the end of a cell.
_CODE_OR_MARKUP = re.compile(r"(`[^`]*`|--\w[\w-]*)|([<*~\[\\])")


def prose(text):
    """Help text as Markdown, with each flag set as code."""

    def convert(found):
        code, markup = found.groups()
        return f"`{code.strip('`')}`" if code else f"\\{markup}"

    return _CODE_OR_MARKUP.sub(convert, text).replace("|", "\\|")


def as_typed(parameter):
    """Such as `QUERY...`, `--limit N` or `--deep`."""
    value = parameter.spec.metavar or parameter.name.upper()
    if isinstance(parameter.spec, spec.Argument):
        return value.removesuffix("...") + "..." if parameter.many else value
    flags = ", ".join(parameter.flags)
    return flags if parameter.type is bool else f"{flags} {value}"


def meaning(parameter):
    sentences = [prose(parameter.spec.help)]
    if isinstance(parameter.spec, spec.Option):
        if choices := parameter.spec.choices:
            sentences.append(f"One of {', '.join(f'`{choice}`' for choice in choices)}.")
        if parameter.many and "repeat" not in parameter.spec.help:
            sentences.append("May be repeated.")
    if parameter.default is not ... and parameter.default:
        sentences.append(f"The default is `{parameter.default}`.")
    return " ".join(sentences)


def table(parameters):
    rows = [f"| `{as_typed(each)}` | {meaning(each)} |" for each in parameters]
    return "\n".join(["| Parameter | Meaning |", "|---|---|", *rows])


def synopsis(name, parameters):
    words, has_options = ["vecmem", name], False
    for parameter in parameters:
        if parameter.default is ...:
            words.append(as_typed(parameter))
        elif isinstance(parameter.spec, spec.Argument):
            words.append(f"[{as_typed(parameter)}]")
        else:
            has_options = True
    if has_options:
        words.append("[OPTIONS]")
    return " ".join(words)


def command(name):
    function = spec.load(name)
    about, _, examples = inspect.getdoc(function).partition("Examples:\n")
    own = [each for each in spec.parameters(function) if each.name not in spec.COMMON]
    yield f"### {name}"
    yield f"`{synopsis(name, own)}`"
    yield prose(about.strip())
    yield f"```sh\n{textwrap.dedent(examples)}\n```"
    if own:
        yield table(own)


def render():
    def link(name):
        return f"[`{name}`](#{name.replace(' ', '-')})"

    groups = {}
    for name, (_module, heading) in spec.COMMANDS.items():
        groups.setdefault(heading, []).append(name)
    contents = [f"- {heading}: {', '.join(map(link, names))}" for heading, names in groups.items()]
    common = spec.parameters(lambda: None)
    blocks = [OPENING, "\n".join(contents), "Every command takes these:", table(common)]
    for heading, names in groups.items():
        blocks.append(f"## {heading}")
        for name in names:
            blocks += command(name)
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
