"""Which scrapers may replace the values of a row."""

from contextlib import closing

import pytest

from scrapekit_suite.storage.sql.database import DatabaseError, SqlRow
from scrapekit_suite.storage.sql.row_owners import Owner

SHOP = Owner("shop", "a.test")


def save(store, owner, *items):
    with closing(store.open(owner=owner)) as database:
        database.write([SqlRow(item, ("n",)) for item in items])
        database.commit(True)


@pytest.mark.parametrize("other", [Owner("tools", "a.test"), Owner("shop", "b.test")])
@pytest.mark.parametrize("value", [["other"], None])
def test_the_value_of_another_scraper_is_not_replaced(store, other, value):
    save(store, SHOP, {"n": 1, "tags": ["own"]})
    with pytest.raises(DatabaseError, match=r"shop at a\.test has saved the row with n 1"):
        save(store, other, {"n": 2, "tags": []}, {"n": 1, "tags": value})
    assert [store.loaded(row["tags"]) for row in store.rows()] == [["own"]]


@pytest.mark.parametrize(
    ("first", "second", "key"),
    [
        (SHOP, SHOP, 1),
        (SHOP, Owner("shop"), 1),
        (None, SHOP, 1),
        (SHOP, Owner("tools"), "https://a.test/1"),
        (SHOP, Owner("tools", is_accepted=True), 1),
    ],
)
def test_a_row_of_the_same_thing_is_updated(store, first, second, key):
    save(store, first, {"n": key, "price": 1})
    save(store, second, {"n": key, "price": 2})
    assert [row["price"] for row in store.rows()] == [2]


def test_a_scraper_may_add_its_own_fields_to_the_rows_of_another(store):
    for number in 1, 2:
        save(store, SHOP, {"n": 1, "price": number})
        save(store, Owner("reviews"), {"n": 1, "stars": number})
    assert store.rows() == [
        {"n": 1, "price": 2, "stars": 2, "_saved_by": "reviews, shop at a.test"}
    ]


def test_scrapers_of_one_site_share_rows_that_are_of_the_same_things(store):
    save(store, SHOP, {"n": 1, "name": "Tea", "price": 1}, {"n": 2, "name": "Jam", "price": 2})
    with pytest.raises(DatabaseError):
        save(store, Owner("authors", "a.test"), {"n": 1, "name": "Ada"})
    with pytest.raises(DatabaseError):
        save(store, Owner("shop", "b.test"), {"n": 1, "name": "Tea", "price": 3})
    save(store, Owner("prices", "a.test"), {"n": 1, "price": 4}, {"n": 2, "price": 2})
    save(store, Owner("renamed", "a.test"), {"n": 1, "name": "Tea", "price": 5})
    assert sorted(row["price"] for row in store.rows()) == [2, 5]
