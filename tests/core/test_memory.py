"""What a run keeps for each item is small, or does not grow at all."""

import pickle

from scrapekit_suite.core.expect import Expect
from scrapekit_suite.core.health import Health
from scrapekit_suite.core.seen import SeenKeys


def test_a_key_is_new_only_once_and_takes_few_bytes():
    keys = SeenKeys()
    identities = [("rule", repr(f"{number:0200}")) for number in range(20_000)]
    assert all(map(keys.add, identities))
    assert not any(map(keys.add, identities))
    assert keys.add(("other rule", identities[0][1]))
    assert len(pickle.dumps(keys)) < 30 * len(identities)


def test_keys_with_a_limit_are_forgotten_at_it():
    keys = SeenKeys()
    keys.limit = 2
    assert [keys.add((name,)) for name in "abacca"] == [True, True, False, True, False, True]


def test_the_counts_do_not_grow_with_the_items():
    health, sizes = Health(Expect()), []
    for first in 0, 5000:
        for number in range(first, first + 5000):
            url = f"http://a.test/{number:05}"
            health.count_item({"name": url, f"field {number}": 1}, None, False, url)
            health.dropped.add(f"the value {number:05} is wrong", url)
        sizes.append(len(pickle.dumps([health.fields, health.dropped.reasons, health.profile()])))
    assert sizes[1] < 1.2 * sizes[0]
    assert sum(count.times for count in health.dropped.reasons.values()) == 10_000
