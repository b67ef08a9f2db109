import json
import re
import subprocess
from dataclasses import astuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrapekit_suite.deploy.crontab import post_command, quoted, times
from scrapekit_suite.languages.skrapr.schedules import Schedule
from tests.support import ENV, ROOT, command, read_lines

SITE = "args: {note: null}\nstart: http://127.0.0.1/\nfields: {note: {value: '${note}'}}"


def as_cron_runs(text, halves_backslashes=False):
    """A bare % ends the command. Debian's cron also reads two backslashes as one."""
    pairs = {"\\%": "%", "\\\\": "\\" if halves_backslashes else "\\\\", "%": "\nexit 9\n"}
    line = re.sub(r"\\.|%", lambda found: pairs.get(found[0], found[0]), text)
    return subprocess.run(["sh", "-c", line], env=ENV, capture_output=True, check=True).stdout


@settings(max_examples=60)
@given(st.lists(st.text("%\\'\"$` a;#é*"), min_size=1), st.booleans())
def test_words_pass_through_cron_and_the_shell(words, halves):
    printed = as_cron_runs(quoted(["printf", "%s\\n", *words]), halves)
    assert printed.decode().split("\n")[:-1] == words


def field(*parts):
    return st.lists(st.sampled_from(["*", "*/2", *parts]), min_size=1, max_size=3).map(",".join)


@given(
    st.tuples(
        field("0", "5/20", "10-40/7"),
        field("23", "9-17"),
        field("1", "1-31", "2/9"),
        field("JAN", "mar-oct/2"),
        field("7", "0-7", "fri-sun", "Mon"),
    ).map(" ".join)
)
def test_times_keep_their_meaning_in_the_plainest_spelling(expression):
    schedule = Schedule.parse(expression)
    plain = times(schedule)
    assert astuple(Schedule.parse(plain))[1:] == astuple(schedule)[1:]
    assert [at[0] == "*" for at in plain.split()] == [at[0] == "*" for at in expression.split()]
    assert not re.search(r"[a-zA-Z]|\d/", plain)


def test_a_line_runs_the_definition(scrapekit, write, serve, tmp_path):
    write("my 100%.yaml", SITE)
    note, url = "50% \\ 'off' $HOME", serve({"/": "<p>"}).url
    done = scrapekit("cron", "my 100%.yaml", "--at", "0 3 * * *", f"-anote={note}", f"-aurl={url}")
    assert done.out.startswith("0 3 * * * cd ")
    as_cron_runs(done.out.split(" ", 5)[5])
    assert read_lines(tmp_path / "my 100%.jsonl") == [{"note": note}]


def test_definitions_of_one_name_do_not_share_a_file(scrapekit, write):
    names = ["uk/shop.yaml", "de/shop.yaml"]
    for name in names:
        write(name, "start: http://127.0.0.1/\nfields: {name: h1}")
    lines = scrapekit("cron", *names, "--at", "0 3 * * *").out.splitlines()
    assert [line.split()[-1] for line in lines] == ["uk.shop.jsonl", "de.shop.jsonl"]


def test_each_schedule_gets_one_line(scrapekit, write):
    expressions = ["5 * * * *", "0 3 1 * MON", "5  * * * *"]
    schedules = [{"type": "cron", "expression": at} for at in expressions]
    write("a.json", json.dumps({"startup": [], "schedules": schedules}))
    lines = scrapekit("cron", "a.json").out.splitlines()
    assert [line.partition(" cd ")[0] for line in lines] == ["5 * * * *", "0 3 1 * 1"]


def test_a_name_that_scrapyd_keeps_is_prefixed():
    options = ["--at", "0 3 * * *", "--scrapyd", "http://127.0.0.1:6800/", "-a", "each=books"]
    done = command("scrapekit", "cron", "spiders/definitions/book_list.sk", *options, cwd=ROOT)
    assert "-d project=scrapekit_project -d spider=book_list -d each=books" in done.out
    assert "-d arg.priority=1 " in post_command("http://127.0.0.1", {}, {"priority": "1"}, {})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-anote=a"], "has no schedules"),
        (["-anote=a", "--at", "61 * * * *"], "is no cron minute"),
        (["-anote=a\nb", "--at", "* * * * *"], "line break"),
        (["-anote=" + "a" * 1000, "--at", "* * * * *"], "up to 998 bytes"),
        (["-sSCRAPEKIT_DATABASE_URL=postgresql://ada:hidden@127.0.0.1/db"], "holds a password"),
        (["-sHTTPAUTH_PASS=hidden"], "holds a password"),
        (["-adbPassword=hidden"], "holds a password"),
        (["-aapi-key=hidden"], "holds a password"),
        (["-o", "ftp://ada:hidden@127.0.0.1/a.jsonl"], "-o holds a password"),
        (["--scrapyd", "http://127.0.0.1/?token=hidden"], "--scrapyd holds a password"),
        (["-anote=a", "--at", "* * * * *", "--scrapyd", "http://127.0.0.1"], "is not bundled"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(scrapekit, write, options, message):
    write("site.yaml", SITE)
    done = scrapekit("cron", "site.yaml", *options)
    assert (bool(done.status), done.out, message in done.log) == (True, "", True), done.log
    assert "hidden" not in done.log


def test_a_line_may_replace_its_file(scrapekit, write):
    write("site.yaml", SITE)
    done = scrapekit("cron", "site.yaml", "-anote=a", "--at", "0 3 * * *", "-O", "a.csv")
    assert " run site.yaml -O a.csv " in done.out


def test_a_line_may_report_changes(scrapekit, write, serve, tmp_path):
    write("site.yaml", SITE)
    options = "-anote=a", f"-aurl={serve({'/': '<p>'}).url}", "--changes", "changes.jsonl"
    done = scrapekit("cron", "site.yaml", "--at", "0 3 * * *", *options)
    as_cron_runs(done.out.split(" ", 5)[5])
    assert read_lines(tmp_path / "changes.jsonl")[0]["change"] == "added"


def test_the_variables_that_cron_would_lack_are_named(scrapekit, write):
    write("site.yaml", "start: http://127.0.0.1/?key=${env.SHOP_KEY}\nfields: {name: h1}")
    done = scrapekit("cron", "site.yaml", "--at", "0 3 * * *", env={"SHOP_KEY": "hidden-1234"})
    assert (done.status, "site.yaml reads SHOP_KEY" in done.log) == (0, True)
    assert "hidden" not in done.out + done.log
