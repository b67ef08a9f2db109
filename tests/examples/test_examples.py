"""The crawl files in examples/. Those for Datasette run against a real one."""

import sqlite3
import subprocess
from contextlib import closing
from operator import itemgetter
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.support import BIN, ENV, ROOT, closed_port, until

EXAMPLES = ROOT / "examples"
PRICES = {"GBP": "£{:,.2f}", "USD": "${:,.2f}", "EUR": "{:,.2f} EUR"}
# Enough for four pages of GraphQL, with prices that have a thousands separator.
PRODUCTS = [
    {
        "sku": f"B-{number:03}",
        "name": f'Crème "{number}", large',
        "amount": number * 425 / 100,
        "currency": list(PRICES)[number % 3],
        "in_stock": number % 5 > 0,
    }
    for number in range(350)
]


def as_stored(product):
    price = PRICES[product["currency"]].format(product["amount"])
    stock = "In stock" if product["in_stock"] else "Sold out"
    return f"SKU: {product['sku']}", product["name"], price, stock


@pytest.fixture(scope="module")
def datasette(tmp_path_factory):
    """The address of a Datasette that serves `PRODUCTS` as a shop would store them."""
    path = tmp_path_factory.mktemp("datasette") / "shop.db"
    with closing(sqlite3.connect(path)) as database, database:
        columns = "sku TEXT, name TEXT, price TEXT, stock TEXT"
        database.execute(f"CREATE TABLE products (id INTEGER PRIMARY KEY, {columns})")
        database.executemany(
            "INSERT INTO products VALUES (NULL, ?, ?, ?, ?)", map(as_stored, PRODUCTS)
        )
    port = closed_port()
    url = f"http://127.0.0.1:{port}"
    # Its own time limits are for a machine that has nothing else to do.
    limits = ["--setting", "sql_time_limit_ms", "60000"]
    metadata = path.with_name("metadata.json")
    metadata.write_text('{"plugins": {"datasette-graphql": {"time_limit_ms": 60000}}}')
    command = [BIN / "datasette", path, "--port", str(port), "--metadata", metadata, *limits]

    def is_ready():
        assert server.poll() is None, "Datasette has stopped"
        try:
            with build_opener(ProxyHandler({})).open(f"{url}/shop.json"):
                return True
        except OSError:
            return False

    with subprocess.Popen(command, env=ENV) as server:
        try:
            until(is_ready)
            yield url
        finally:
            server.kill()


@pytest.mark.parametrize("name", ["datasette-csv.yaml", "datasette-graphql.yaml"])
def test_datasette_gives_every_row_cleaned(name, datasette, scrapekit):
    done = scrapekit("run", EXAMPLES / name, "-a", f"site={datasette}")
    assert done.status == 0, done.log
    assert sorted(done.items, key=itemgetter("sku")) == PRODUCTS


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.yaml")), ids=lambda path: path.name)
def test_an_example_loads_and_is_listed(path, scrapekit):
    arguments = ["-a", "site=https://example.com"]
    if "${repository}" in path.read_text(encoding="utf-8"):
        arguments += ["-a", "repository=owner/name"]
    secrets = {"GITEA_TOKEN": "a-token", "WORDPRESS_PASSWORD": "a-password"}
    done = scrapekit("check", path, *arguments, env=secrets)
    assert done.status == 0, done.log
    assert "warning" not in done.out + done.log
    assert f"({path.name})" in (EXAMPLES / "README.md").read_text(encoding="utf-8")
