import math
import sys
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vecmem import Config, VecmemError
from vecmem.core.clock import DAY
from vecmem.core.config import TEMPLATE, load_config
from vecmem.core.retention import Standing, goes_cold_at, retention, tier

CONFIG = Config()
STANDINGS = st.builds(
    lambda importance, uses, used: Standing(
        0.0, importance, uses, 0.0 if used else None, (0,) if used else ()
    ),
    st.floats(0, 1),
    st.floats(0, 50),
    st.booleans(),
)


def test_the_formula():
    standing = Standing(0, importance=0.8, uses=2, last_used_at=0, use_days=(0, -3, -40))
    expected = math.exp(-10 / (85 + 30 * math.log(3))) * (1 + 0.45 * 2 + 0.30 * 0.8 + 0.25 * 2 / 30)
    assert retention(standing, 10 * DAY, CONFIG) == pytest.approx(expected)


def test_an_untouched_memory_goes_cold_on_day_90_and_one_used_once_on_day_147():
    assert math.ceil(goes_cold_at(Standing(0), CONFIG) / DAY) == 90
    assert math.ceil(goes_cold_at(Standing(0, uses=1, last_used_at=0), CONFIG) / DAY) == 147


@pytest.mark.parametrize(
    ("standing", "day", "expected"),
    [
        (Standing(0, last_used_at=0, pinned=True), 6, "hot"),
        (Standing(0, uses=3, procedural=True), 999, "warm_procedural"),
        (Standing(0, uses=2.9, procedural=True), 999, "cold"),
        (Standing(0, pinned=True), 999, "warm_semantic"),
        (Standing(0, emotion=0.71), 999, "warm_semantic"),
        (Standing(0, emotion=0.7), 999, "cold"),
        (Standing(0, protected=True), 999, "warm_semantic"),
        (Standing(0, uses=40), 180, "cold"),
        (Standing(0), 0, "warm_semantic"),
        (Standing(0), 45, "warm_episodic"),
    ],
)
def test_the_first_rule_that_matches_decides(standing, day, expected):
    assert tier(standing, day * DAY, CONFIG) == expected


@given(STANDINGS, st.floats(0, 400), st.floats(0, 400))
def test_retention_never_rises_without_a_touch(standing, day, later):
    assert retention(standing, (day + later) * DAY, CONFIG) <= retention(
        standing, day * DAY, CONFIG
    )


@given(STANDINGS)
def test_the_day_given_is_the_day_it_goes_cold(standing):
    at = goes_cold_at(standing, CONFIG)
    assert tier(standing, at - 2, CONFIG) != "cold" == tier(standing, at, CONFIG)


def test_each_layer_adds_its_boost_and_is_logged(memory, clock):
    for layer, boost in (("explicit", 0.45), ("implicit", 0.35), ("reflection", 0.25)):
        memory.store("A note.", layer)
        (credited,) = memory.used([layer, layer], layer)
        assert (credited.tier, credited.uses) == ("hot", 1)
        assert credited.retention == pytest.approx(1 + boost + 0.15 + 0.25 / 30, abs=1e-4)
        assert [(use.at, use.layer) for use in memory.show(layer).use_log] == [(clock.now, layer)]


def test_a_wrong_id_credits_none(memory):
    memory.store("A note.", "a")
    with pytest.raises(VecmemError, match="nope"):
        memory.used(["a", "nope"])
    assert memory.show("a").uses == 0


def test_tiers_are_right_for_today_without_a_prune(memory, clock):
    memory.store("Plain note.", "plain", created_at="2001-01-01")
    memory.store("Warm note.", "warm", tags="Warmth")
    clock.advance(80)
    shown, status = memory.show("plain"), memory.status()
    assert (shown.tier, shown.fading, shown.dormant) == ("warm_episodic", True, True)
    assert (status.going_cold, status.next_to_go_cold[0].goes_cold_at) == (1, shown.goes_cold_at)
    clock.advance(10)
    assert [each.id for each in memory.list(tier="cold")] == ["plain"]
    assert memory.recall("plain note", reinforce=False)[0].tier == "cold"
    assert memory.show("warm").goes_cold_at is None
    assert "vecmem prune" in memory.status().attention[0]


def test_retention_breaks_ties_and_no_more(memory, clock):
    memory.store("Deploy with the blue script.", "exact")
    memory.store("Deploy with the blue script.", "twin")
    memory.store("Deploy on Mondays.", "loved")
    clock.advance(170)
    for _ in range(20):
        memory.used(["loved", "exact"])
    assert [hit.id for hit in memory.recall("deploy with the blue script")] == [
        "exact",
        "twin",
        "loved",
    ]


def test_the_steep_curve_works(memory, home, clock):
    memory.store("A note on llamas.", "a")
    (home / "config.toml").write_text("base_days = 0\ngain_days = 1\n")
    assert memory.show("a").tier == "cold"
    assert memory.show("a").retention == 0
    assert memory.prune().archived == 1
    assert memory.recall("llamas").credited == ["a"]
    assert (memory.show("a").tier, memory.show("a").place) == ("hot", "hot")


@pytest.mark.parametrize(
    ("setting", "field", "expected"),
    [
        ("hot_days = 60", "tier", "hot"), ("procedural_uses = 0.5", "tier", "warm_procedural"),
        ("emotion_above = 0.1", "tier", "warm_semantic"), ('protected_tags = ["x"]', "tier", "warm_semantic"),
        ("cold_below = 1", "tier", "cold"), ("cold_days = 50", "tier", "cold"),
        ("semantic_from = 0.5", "tier", "warm_semantic"),
        ("fading_below = 1", "fading", True), ("dormant_days = 99", "dormant", False),
    ],
)  # fmt: skip
def test_every_threshold_takes_effect(memory, home, clock, setting, field, expected):
    memory.import_records(
        [
            {
                "id": "a",
                "text": "x",
                "kind": "procedural",
                "emotion": 0.2,
                "tags": "x",
                "importance": 0,
            }
        ],
        embed=False,
    )
    memory.used("a", "reflection")
    clock.advance(55)
    assert getattr(memory.show("a"), field) != expected
    (home / "config.toml").write_text(setting)
    assert getattr(memory.show("a"), field) == expected


def test_the_written_config_holds_every_default(memory, home):
    memory.status()
    (home / "config.toml").write_bytes(
        (home / "config.toml").read_text().replace("\n", "\r\n").encode("utf-16")
    )
    assert load_config(home) == CONFIG
    assert set(tomllib.loads(TEMPLATE.read_text())) == set(Config._fields)


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("base_dayz = 1", "base_dayz"), ('base_days = "long"', "base_days"), ("cold_days = -1", "cold_days"),
        ("gain_days = nan", "gain_days"), ("hot_days = true", "hot_days"), ("protected_tags = 'x'", "protected_tags"),
        ("prune_every_hours = 0", "prune_every_hours"), ("[tiers]\nhot = 1", "tiers"), ("base_days = ", "line 1"),
    ],
)  # fmt: skip
def test_a_bad_key_or_value_is_named(memory, home, line, named):
    home.mkdir()
    (home / "config.toml").write_text(line + "\n")
    with pytest.raises(VecmemError, match=named) as refused:
        memory.status()
    assert refused.value.code == "bad_config"


def test_an_earlier_releases_untouched_config_needs_no_parser(home, monkeypatch):
    home.mkdir()
    earlier = TEMPLATE.read_text().replace("inject_announce = true\n", "# Another comment.\n")
    (home / "config.toml").write_text(earlier)
    monkeypatch.setitem(sys.modules, "tomllib", None)
    assert load_config(home) == CONFIG
