"""Sites that would make a crawl endless, or fill its memory."""

from itertools import count

import pytest
from scrapy.settings import Settings

from scrapekit_suite import load
from scrapekit_suite.core.noise import without_noise
from scrapekit_suite.jobs.settings import JobSettings, open_log
from scrapekit_suite.languages.crawlfile import list_end
from tests.languages.crawlfile.walking import walk
from tests.support import links


@pytest.mark.parametrize(
    ("link", "settings"),
    [
        ("/{page}?PHPSESSID={token}", {}),
        ("/{page};jsessionid={token}?utm_source={token}", {"JOBDIR": "job"}),
        ("/{page}?sid={token:032}", {}),
        ("/{page}?sid={token:032}", {"JOBDIR": "job"}),
    ],
)
def test_a_new_session_id_on_every_page(serve, crawl, link, settings):
    tokens = count()

    def respond(request):
        token = next(tokens)
        hrefs = (link.format(page=page, token=token) for page in range(4) if token < 100)
        return f"<h1>{request.path[1]}</h1>{links(*hrefs)}"

    site = serve({"*": respond})
    assert crawl(f"{site.url}/0", **settings).values() == list("0123")
    assert all("=" in path for path in site.paths[1:])


def test_an_id_that_chooses_the_page_is_kept(serve, crawl):
    shops = [letter * 32 for letter in "abc"]

    def respond(request):
        shop = request.path.partition("=")[2]
        tabs = [f"/{tab}?sid={shop}" for tab in range(3)] if shop else []
        return f"<h1>{request.path}</h1>" + links(*tabs or [f"/0?sid={shop}" for shop in shops])

    assert len(crawl(serve({"*": respond}).url).items) == 10


@pytest.mark.parametrize("url", ["http://a.test/(a)/?ref=1&sid=2&&page", "http://a.test/a;b=1"])
def test_other_parameters_are_not_noise(url):
    assert without_noise(url) == url


def test_a_job_of_format_1_keeps_its_keys(write, tmp_path):
    definition = load(write("site.yaml", "fields: {name: h1}"))
    settings = JobSettings.read(Settings({"JOBDIR": str(tmp_path / "job")}))
    found = []
    for _ in range(3):
        log = open_log(settings, definition, "same", definition.secrets)
        found.append(log.has_whole_keys)
        if len(found) == 1:
            log.store.set_note("header", log.header._replace(version=1).text())
        log.store.close()
    assert found == [False, True, True]


def test_a_calendar_that_is_followed_ends(write, monkeypatch):
    monkeypatch.setattr(list_end, "MAX_PAGES", 5)
    definition = load(write("site.yaml", "start: http://a.test/\nfollow: a.next"))
    months = count()
    done = walk(definition, lambda _: f"<a class=next href=/{next(months)}>")
    assert len(done.asked) == 5
    assert "seems endless" in done.errors[0]


def test_details_come_before_the_next_page(serve, crawl):
    def respond(request):
        page = request.path.strip("/")
        if not page.isdigit():
            return "<h1>x</h1>"
        rows = "".join(f"<li>{links(f'/{page}-{row}')}</li>" for row in range(60))
        return rows + f"<a class=next href=/{int(page) + 1}>" * (int(page) < 4)

    site = serve({"*": respond})
    rules = "each: li\nnext: a.next\ndetail: {link: a, fields: {name: h1}}"
    assert len(crawl(f"{site.url}/1", rules).items) == 240
    assert site.paths.index("/4") > 120
