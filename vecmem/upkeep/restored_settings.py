"""Which config.toml a store has after a restore: the user's own, wherever there is a sound one."""

from __future__ import annotations

import json
from pathlib import Path

from vecmem.core.config import Config, load_config, save_setting, write_default_config
from vecmem.core.errors import VecmemError
from vecmem.core.home import CONFIG, unused_path

# These let more be stored or shown, so only the user turns them on.
_CONSENTS = ("capture", "inject_sensitive")


def _unlike(config: Config, other: Config) -> str:
    """The settings of the first that the other does not share."""
    return ", ".join(
        f"{key} = {json.dumps(value)}"
        for key, value in config._asdict().items()
        if value != getattr(other, key)
    )


def _set_aside_if_damaged(home: Path, notices: list[str]) -> bool:
    try:
        load_config(home)
    except VecmemError as error:
        aside = (home / CONFIG).rename(unused_path(home, "config-damaged", ".toml"))
        notices.append(
            f"your settings could not be read, and were moved to {aside}: {error.message}"
        )
        return True
    return False


def restore_settings(home: Path, unpacked: Path, had_settings: bool) -> list[str]:
    """`unpacked` is the folder that holds the backup's files. Gives notices."""
    notices: list[str] = []
    keep = had_settings and not _set_aside_if_damaged(home, notices)
    write_default_config(home)
    if not (unpacked / CONFIG).exists():
        return notices
    try:
        theirs = load_config(unpacked)
    except VecmemError as error:
        problem = error.message.removeprefix(f"{unpacked / CONFIG}: ")
        return [*notices, f"the backup's {CONFIG} could not be read, and was left out: {problem}"]
    if not keep:
        for key in _CONSENTS:
            if getattr(theirs, key):
                save_setting(unpacked, key, False)
        (unpacked / CONFIG).replace(home / CONFIG)
        if taken := _unlike(load_config(home), Config()):
            notices.append(f"settings taken from the backup: {taken}")
    if left := _unlike(theirs, load_config(home)):
        notices.append(f"settings of the backup that were not put in {home / CONFIG}: {left}")
    return notices
