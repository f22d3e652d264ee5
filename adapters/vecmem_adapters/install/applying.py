"""Carry out one host's edits. All are worked out first, so a bad file stops it before any write."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vecmem.core.errors import VecmemError, from_os_error
from vecmem.core.home import write_text
from vecmem_adapters.install.edits import Edit, Host, Unusable
from vecmem_adapters.install.receipt import Receipt
from vecmem_adapters.machine import launch

_BOM = "\ufeff"


class Change(NamedTuple):
    """`action` is create, update or remove."""

    action: str
    path: Path
    what: str


class Outcome(NamedTuple):
    """What was done to a host, what is left to the user, and what stood in the way."""

    name: str
    title: str
    changes: Sequence[Change] = ()
    notes: Sequence[str] = ()
    problem: str | None = None
    works: Sequence[str] = ()  # what answered when it was tried
    fails: Sequence[str] = ()  # what did not, and why


class Step(NamedTuple):
    """A file's text now, afterwards, and without vecmem. None means no file."""

    edit: Edit
    before: str | None
    after: str | None
    bare: str | None

    @property
    def change(self) -> Change:
        action = "create" if self.before is None else "remove" if self.after is None else "update"
        return Change(action, self.edit.path, self.edit.what)


def _read(path: Path) -> str | None:
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return None
    except UnicodeError:
        raise Unusable("it is not UTF-8") from None
    except OSError as error:
        raise Unusable(error.strerror or str(error)) from None


def _edited(change: Callable[[str], str], text: str) -> str:
    return _BOM + change(text.removeprefix(_BOM)) if text.startswith(_BOM) else change(text)


def _bare(edit: Edit, present: str | None, receipt: Receipt) -> str | None:
    if present is None:
        return None
    text = receipt.original(edit.path, present)
    if text is None:
        text = _edited(edit.remove, present)
    if text == present or receipt.existed(edit.path):
        return text
    return None if edit.is_blank(text.removeprefix(_BOM)) else text


def work_out(edit: Edit, receipt: Receipt, *, adding: bool) -> Step:
    try:
        before = _read(edit.path)
        after = _edited(edit.add, before or "") or None if adding else None
        bare = before if adding and after == before else _bare(edit, before, receipt)
    except Unusable as error:
        raise Unusable(f"{edit.path} was left alone: {error}") from None
    return Step(edit, before, after if adding else bare, bare)


def steps(host: Host, home: Path, receipt: Receipt) -> list[Step]:
    """What installing would do to each file."""
    found = []
    earlier = (
        host.setup.edits(host.folder, receipt.home) if receipt.home not in (None, home) else ()
    )
    for edit in host.setup.edits(host.folder, home):
        step = work_out(edit, receipt, adding=True)
        if earlier and edit.shared and step.before is not None:
            # What was added for another home goes first.
            was = next((each for each in earlier if each.path == edit.path), edit)
            bare = work_out(was, receipt, adding=False).after
            step = Step(edit, step.before, _edited(edit.add, bare or ""), bare)
        found.append(step)
    return found


def _write(step: Step) -> None:
    if step.after is None:
        step.edit.path.unlink(missing_ok=True)
    else:
        step.edit.path.parent.mkdir(parents=True, exist_ok=True)
        mode = 0o600 if step.edit.shared else 0o755 if step.edit.executable else 0o644
        write_text(step.edit.path, step.after, mode)


def _problem(error: Exception) -> str:
    return from_os_error(error).message if isinstance(error, OSError) else str(error)


def install(host: Host, home: Path, *, dry_run: bool) -> Outcome:
    folder, done = host.folder, list[Change]()
    receipt = Receipt(folder)
    try:
        planned = steps(host, home, receipt)
        due = [step for step in planned if step.after != step.before]
        if due and not dry_run:
            # At first every file is noted: what the user had already put there stays theirs.
            for step in due if receipt.home else planned:
                receipt.folders |= {up for up in step.edit.path.parents if not up.exists()}
                if step.edit.shared:
                    receipt.note(step.edit.path, step.bare, step.after or "")
            folder.mkdir(parents=True, exist_ok=True)
            # First, so that an install that is cut short can be undone.
            receipt.save(home, launch.executable()[0])
        for step in due:
            if not dry_run:
                _write(step)
            done.append(step.change)
        if not dry_run:
            _remove_empty(step.edit.path.parent for step in due if step.after is None)
    except (Unusable, VecmemError, OSError) as error:
        return Outcome(host.name, host.title, done, problem=_problem(error))
    notes = [*host.setup.advice(folder, home), *(host.setup.after_change if done else ())]
    return Outcome(host.name, host.title, done, list(dict.fromkeys(notes)))


def _remove_empty(folders: Iterable[Path]) -> None:
    for folder in sorted(folders, reverse=True):
        if folder.name == "vecmem":  # Hermes compiles the plugin where it lies
            shutil.rmtree(folder / "__pycache__", ignore_errors=True)
        with suppress(OSError):
            folder.rmdir()


def uninstall(host: Host, home: Path, *, dry_run: bool) -> Outcome:
    """A file that cannot be edited is reported, and the others are still cleared."""
    folder, done, problems = host.folder, list[Change](), list[str]()
    receipt = Receipt(folder)
    edits = host.setup.edits(folder, receipt.home or home)
    if not receipt.home and not any(
        os.path.lexists(edit.path) for edit in edits if not edit.shared
    ):
        return Outcome(host.name, host.title)  # init was never here
    for edit in reversed(edits):
        try:
            step = work_out(edit, receipt, adding=False)
            if step.after != step.before:
                if not dry_run:
                    _write(step)
                done.append(step.change)
        except (Unusable, VecmemError, OSError) as error:
            problems.append(_problem(error))
    if not dry_run and not problems:
        receipt.discard()
        named = {
            up
            for edit in edits
            for up in edit.path.parents
            if (folder in up.parents and "vecmem" in str(up.relative_to(folder)))
            or up.match("skills/vecmem")
        }
        _remove_empty(receipt.folders | named)
    return Outcome(host.name, host.title, done, problem="; ".join(problems) or None)
