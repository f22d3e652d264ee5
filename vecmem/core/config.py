"""Read config.toml. The commented copy beside this file is what a new home gets."""

from __future__ import annotations

import json
import math
from pathlib import Path
from typing import Any, NamedTuple

from vecmem.core.errors import VecmemError, from_os_error, quoted
from vecmem.core.home import CONFIG, make_folder, write_text

TEMPLATE = Path(__file__).with_name(CONFIG)


class Config(NamedTuple):
    """Every setting; the template says what each does."""

    base_days: float = 85.0
    gain_days: float = 30.0
    explicit_boost: float = 0.45
    implicit_boost: float = 0.35
    reflection_boost: float = 0.25
    hot_days: float = 7.0
    procedural_uses: float = 3.0
    emotion_above: float = 0.7
    protected_tags: tuple[str, ...] = ("warmth", "growth", "bond")
    cold_below: float = 0.40
    cold_days: float = 180.0
    semantic_from: float = 0.80
    fading_below: float = 0.65
    dormant_days: float = 30.0
    prune_every_hours: float = 6.0
    write_wait_seconds: float = 10.0
    use_nli: bool = False
    inject_max_memories: int = 7
    inject_max_bytes: int = 2_000
    inject_sensitive: bool = False
    hook_deadline_seconds: float = 4.0
    capture: bool = False
    guard_max_characters: int = 24_000
    guard_max_lines: int = 190
    guard_max_entry: int = 250
    stale_days: int = 90
    inject_announce: bool = True
    follow_imports: bool = True
    inject_mode: str = "balanced"
    learn_cues: bool = True
    inject_for_actions: bool = True
    auto_sync: bool = True
    lint_daily: bool = True
    lint_ignore: tuple[str, ...] = ()


_CHOICES = {"inject_mode": ("quiet", "balanced", "eager")}
_RANGES: dict[str, tuple[float, float]] = {
    "emotion_above": (0, 1),
    "inject_max_memories": (0, 100),
    "inject_max_bytes": (200, 10_000),
    "hook_deadline_seconds": (0.1, 25),
    "prune_every_hours": (0.0001, 100_000),
}
_ANY_AMOUNT = (0, 1_000_000)


def _checked(key: str, value: Any) -> Any:
    """The value in its setting's type. A ValueError says what was wanted instead."""
    default = Config._field_defaults[key]
    if isinstance(default, bool):
        if not isinstance(value, bool):
            raise ValueError("true or false")
        return value
    if key in _CHOICES:
        if value not in _CHOICES[key]:
            raise ValueError(f"one of {', '.join(_CHOICES[key])}")
        return value
    if isinstance(default, tuple):
        if not (isinstance(value, list) and all(isinstance(item, str) for item in value)):
            raise ValueError("a list of strings")
        return tuple(value)
    low, high = _RANGES.get(key, _ANY_AMOUNT)
    whole = isinstance(default, int)
    number = value if type(value) in ((int,) if whole else (int, float)) else math.nan
    if not low <= number <= high:
        raise ValueError(f"a {'whole number' if whole else 'number'} from {low:g} to {high:,}")
    return type(default)(number)


def _decoded(raw: bytes) -> str:
    # Hooks read this file, and cannot wait for chardet. TOML, like JSON, is always Unicode.
    return raw.decode(json.detect_encoding(raw))


def _parse(path: Path, raw: bytes) -> Config:
    import tomllib

    def bad(
        problem: str, hint: str = "correct it, or delete the line to get the default"
    ) -> VecmemError:
        return VecmemError("bad_config", f"{path}: {problem}", hint)

    try:
        given = tomllib.loads(_decoded(raw))
    except ValueError as error:
        raise bad(f"not valid TOML: {error}") from None
    settings = {}
    for key, value in given.items():
        if key not in Config._fields:
            from difflib import get_close_matches

            if isinstance(value, dict):
                raise bad(
                    f"unknown table [{key}] holding {', '.join(value)}",
                    "keys stand at the top level",
                )
            close = get_close_matches(key, Config._fields, 1)
            raise bad(f"unknown key {key!r}", f"did you mean {close[0]}?" if close else "remove it")
        try:
            settings[key] = _checked(key, value)
        except ValueError as wanted:
            raise bad(f"{key} must be {wanted}, got {quoted(value)}") from None
    return Config(**settings)


def _setting_lines(raw: bytes) -> set[bytes]:
    return {line for line in raw.splitlines() if not line.startswith(b"#")}


def load_config(home: Path) -> Config:
    path = home / CONFIG
    try:
        raw = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return Config()
    except OSError as error:
        raise from_os_error(error) from error
    # A file that only states defaults, as an earlier release's does, needs no TOML parser imported.
    untouched = _setting_lines(raw) <= _setting_lines(TEMPLATE.read_bytes())
    return Config() if untouched else _parse(path, raw)


def write_default_config(home: Path) -> None:
    if not (home / CONFIG).exists():
        write_text(home / CONFIG, TEMPLATE.read_bytes().decode())


def save_setting(home: Path, key: str, value: object) -> None:
    """Change one setting, and leave the user's comments and layout alone."""
    import tomlkit

    load_config(make_folder(home))
    write_default_config(home)
    document = tomlkit.parse(_decoded((home / CONFIG).read_bytes()))
    document[key] = value
    write_text(home / CONFIG, tomlkit.dumps(document))
