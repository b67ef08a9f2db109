import threading

import click
import pytest

from scrapekit_suite.cli import main
from tests.support import links

CONTEXT = click.Context(main)


def test_a_preview_is_a_table_and_keeps_nothing(serve, write, crawl, tmp_path):
    is_over = threading.Event()
    rows = "".join(f"<li>[bold]row {number}\x1b[2J</li>" for number in range(9))
    site = serve(
        {"/": links("/slow", "/rows"), "/rows": rows, "/slow": lambda _: str(is_over.wait(200))}
    )
    old = write("items.jsonl", "old")
    done = crawl(
        site.url,
        "follow: a\neach: li\nfields: {name: .}\nexpect: {min_items: 500}",
        *("--limit", "3", "-O", "items.jsonl"),
        JOBDIR="job",
        SCRAPEKIT_DATABASE_URL="sqlite:///items.db",
        SCRAPEKIT_REPORT="report.json",
        DOWNLOAD_TIMEOUT=200,
    )
    is_over.set()
    assert done.status == 0, done.log
    heading, _, *shown = map(str.strip, done.out.splitlines())
    assert (heading, shown) == ("name", [f"[bold]row {number} [2J" for number in range(3)])
    assert "the first 3 items" in done.log
    assert "failed" not in done.log
    assert old.read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["items.jsonl", "site.yaml"]


def test_a_preview_of_fewer_items_calls_no_save_and_of_none_fails(
    serve, write, scrapekit, tmp_path
):
    site = serve({"/": "tea"})
    write(
        "a.py", "def process(spider, body, url): spider.save(body)\nsave = lambda at: open(at, 'w')"
    )
    done = scrapekit("run", "a.py", site.url, "--limit", "5")
    assert (done.status, done.out.split()[-1]) == (0, "tea")
    assert not (tmp_path / "tea").exists()
    assert scrapekit("run", "a.py", f"{site.url}/gone", "--limit", "5").status == 1


@pytest.mark.parametrize("name", main.list_commands(CONTEXT))
def test_every_command_explains_itself(name):
    command = main.get_command(CONTEXT, name)
    text = " ".join(command.get_help(click.Context(command, CONTEXT, name)).split())
    assert command.help
    assert f"scrapekit {name}" in text.partition("Example")[2]
    assert all(option.help for option in command.params if isinstance(option, click.Option))
