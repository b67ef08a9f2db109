"""The comparison with earlier runs, on simulated months of nights."""

import math
import random

import pytest

from scrapekit_suite.core.checks import drifts_of
from scrapekit_suite.core.drift import drifts
from scrapekit_suite.core.expect import Expect
from scrapekit_suite.core.health import Health
from scrapekit_suite.core.profile import Profile
from scrapekit_suite.storage.history import RUNS_COMPARED


def profile(items):
    health = Health(Expect())
    for item in items:
        health.count_item(item, None, declares=True)
    return health.profile()


def product(rng, on_sale=0.1):
    return {
        "name": f"name {rng.random()}",
        "price": round(rng.lognormvariate(3, 1), 2),
        "was": 5 if rng.random() < on_sale else None,
        "review": "good" if rng.random() < 0.6 else None,
        "stock": rng.choice(["In stock", "In stock", "Sold out"]),
        "views": int(rng.lognormvariate(4, 2.5)),
    }


def poisson(rng, mean):
    return max(1, round(rng.gauss(mean, math.sqrt(mean))))


def catalogue(size, churn, growth=1.0):
    def nights(rng):
        products = [product(rng) for _ in range(size)]
        while True:
            yield products
            added = poisson(rng, churn * len(products) * growth)
            products = [each for each in products if rng.random() > churn]
            products += [product(rng) for _ in range(added)]

    return nights


def fresh(count, on_sale=lambda rng: 0.1):
    def nights(rng):
        while True:
            share = on_sale(rng)
            yield [product(rng, share) for _ in range(count(rng))]

    return nights


ORDINARY = {
    "a shop": catalogue(120, 0.1),
    "a small shop": catalogue(12, 0.1),
    "a shop that grows": catalogue(50, 0.05, growth=1.5),
    "a single page": fresh(lambda rng: 1),
    "a feed of 3 to 40": fresh(lambda rng: rng.randint(3, 40)),
    "a day's news": fresh(lambda rng: poisson(rng, 70)),
    "listings that swing by a sixth": fresh(lambda rng: round(100 * rng.lognormvariate(0, 0.08))),
    "sales that come and go": fresh(lambda rng: 100, lambda rng: rng.uniform(0, 0.35)),
}


@pytest.mark.parametrize("site", ORDINARY)
def test_under_one_false_alarm_in_200_runs(site):
    rng, alarms, runs = random.Random(site), [], 0
    for _ in range(12):
        earlier, nights = [], ORDINARY[site](rng)
        for _ in range(60):
            now = profile(next(nights))
            found = list(drifts(now, earlier[-RUNS_COMPARED:], 0.25))
            runs += 1
            alarms += found[:1]
            # A failed run is not remembered.
            earlier += [] if found else [now]
    assert len(alarms) * 200 < runs, alarms


def each(**changes):
    return lambda items: [{**item, **changes} for item in items]


def a_third(**changes):
    return lambda items: [*each(**changes)(items[::3]), *items[1::3], *items[2::3]]


def prices_times(factor):
    return lambda items: [{**item, "price": item["price"] * factor} for item in items]


BREAKS = {
    "items": [lambda items: items[:12], lambda items: items[: len(items) * 3 // 5]],
    "filled": [each(price=None), each(review=None), a_third(name=None)],
    "collapsed": [each(name="Cookies"), each(price=0), a_third(name="Not found")],
    "magnitude": [prices_times(100), prices_times(0.001)],
}


@pytest.mark.parametrize("nights", [1, 3, 30])
@pytest.mark.parametrize("kind", BREAKS)
def test_a_break_is_caught(kind, nights):
    shop = catalogue(120, 0.03)(random.Random(nights))
    earlier = [profile(next(shop)) for _ in range(nights)]
    items = next(shop)
    for change in BREAKS[kind]:
        found = drifts(profile(change(items)), earlier, 0.25)
        assert [drift.kind for drift in found] == [kind]


@pytest.mark.parametrize(
    ("before", "now", "fails"),
    [
        ([40], 3, False),
        ([3, 40, 17], 3, False),
        ([30] * 10, 12, True),
        ([40, 40], 5, True),
        ([40, 30, 44], 5, True),
        ([5] * 5, 1, True),
        ([5] * 5, 3, False),
        ([3] * 8, 1, False),
        ([1] * 8, 0, False),
        ([5, 4, 5, 6, 5], 1, False),
        ([77], 20, True),
        ([120], 84, True),
        ([120], 91, False),
        ([100_000], 76_000, False),
        ([100_000], 74_000, True),
        ([120, 240], 12, True),
        ([500, 500, 500, 500, 500, 200, 200, 500], 200, False),
        ([120] * 10 + [240] * 10, 130, True),
    ],
)
def test_counts(before, now, fails):
    assert any(drifts(Profile(now), list(map(Profile, before)), 0.25)) == fails


def test_max_drop_sets_how_far_is_too_far():
    assert not any(drifts(Profile(600), [Profile(1000)], 0.5))
    assert any(drifts(Profile(850), [Profile(1000)], 0.1))
    assert not any(drifts(Profile(1), [Profile(1000)], 1))


def test_one_kind_does_not_hide_behind_another():
    before = Profile(1100, kinds={"books": 1000, "authors": 100})
    (found,) = drifts(Profile(1000, kinds={"books": 1000}), [before], 0.25)
    assert found.message == "0 items of authors, down from 100"


def test_a_large_run_is_sampled_evenly_in_level_memory():
    health = Health(Expect())
    health.earlier = [profile({"n": f"name {number}"} for number in range(100))]
    for number in range(50_000):
        health.count_item({"n": "Gone" if number % 2 else f"name {number}"}, None, True)
    assert 200 <= health.profile().fields["n"].sampled < 400
    assert [drift.kind for drift in drifts_of(health)] == ["collapsed"]


@pytest.mark.parametrize(
    ("items", "runs", "fails"), [(1, 9, False), (1, 10, True), (2, 5, True), (5, 1, True)]
)
def test_a_field_that_a_small_scraper_always_had_may_not_vanish(items, runs, fails):
    earlier = [profile([{"price": 5}] * items)] * runs
    assert any(drifts(profile([{"price": None}] * items), earlier, 0.25)) == fails


def test_the_only_item_of_a_feed_may_lack_what_earlier_ones_had():
    earlier = [profile([{"photo": "a"}] * count) for count in (5, 2, 4)]
    assert not any(drifts(profile([{"photo": None}]), earlier, 0.25))
