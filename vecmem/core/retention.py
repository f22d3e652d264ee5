"""Retention and tiers, as pure functions of a memory's use and the time."""

from __future__ import annotations

import math
from typing import NamedTuple

from vecmem.core.clock import DAY
from vecmem.core.config import Config
from vecmem.core.records import Layer, Tier

USE_GAIN, IMPORTANCE_GAIN, FREQUENCY_GAIN = 0.45, 0.30, 0.25
FREQUENCY_DAYS = 30


class Standing(NamedTuple):
    """All that a memory's retention and tier depend on."""

    touched_at: float
    importance: float = 0.5
    uses: float = 0.0
    last_used_at: float | None = None
    use_days: tuple[int, ...] = ()  # recent days with a use, counted from the epoch
    procedural: bool = False
    pinned: bool = False
    emotion: float = 0.0
    protected: bool = False


def use_weight(layer: Layer, config: Config) -> float:
    """What one use adds to N, so that 0.45·N is the sum of the boosts."""
    return float(getattr(config, f"{layer}_boost")) / USE_GAIN


def stability(uses: float, config: Config) -> float:
    """Days for retention to fall by a factor of e."""
    return config.base_days + config.gain_days * math.log1p(uses)


def idle_days(standing: Standing, now: float) -> float:
    return max(0.0, now - standing.touched_at) / DAY


def frequency(standing: Standing, now: float) -> float:
    """The share of the last 30 days with a use."""
    today = now // DAY
    return sum(0 <= today - day < FREQUENCY_DAYS for day in standing.use_days) / FREQUENCY_DAYS


def retention(standing: Standing, now: float, config: Config) -> float:
    days = stability(standing.uses, config)
    if days == 0:
        return 0.0
    strength = 1 + USE_GAIN * standing.uses + IMPORTANCE_GAIN * standing.importance
    if standing.use_days:
        strength += FREQUENCY_GAIN * frequency(standing, now)
    return math.exp(-idle_days(standing, now) / days) * strength


def tier(standing: Standing, now: float, config: Config) -> Tier:
    if standing.last_used_at is not None and now - standing.last_used_at < config.hot_days * DAY:
        return Tier.HOT
    if standing.procedural and standing.uses >= config.procedural_uses - 1e-9:
        return Tier.WARM_PROCEDURAL
    if standing.pinned or standing.protected or standing.emotion > config.emotion_above:
        return Tier.WARM_SEMANTIC
    kept = retention(standing, now, config)
    if kept < config.cold_below or idle_days(standing, now) >= config.cold_days:
        return Tier.COLD
    return Tier.WARM_SEMANTIC if kept >= config.semantic_from else Tier.WARM_EPISODIC


def goes_cold_at(standing: Standing, config: Config) -> float | None:
    """When the memory goes or went cold if nothing touches it; None if it never will."""
    warm = standing.touched_at
    cold = (
        max(warm, standing.last_used_at or warm) + max(config.cold_days, config.hot_days) * DAY + 1
    )
    if tier(standing, cold, config) is not Tier.COLD:
        return None
    while cold - warm > 0.5:  # untouched, a memory only ever cools
        middle = (warm + cold) / 2
        warm, cold = (
            (warm, middle) if tier(standing, middle, config) is Tier.COLD else (middle, cold)
        )
    return float(math.ceil(cold))
