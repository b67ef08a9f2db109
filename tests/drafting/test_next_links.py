"""Pagers as sites write them, and what only looks like one."""

import pytest

from scrapekit_suite import Page, Source, Visit, draft, load
from scrapekit_suite.core.html import parse_html
from scrapekit_suite.drafting.next_links import next_link

SITE = "http://shop.test"
ROWS = "".join(f'<li><a href="/post/{n}">Post {n}</a> <i>by Ann {n}</i>' for n in range(5))


def found(markup, path="/list"):
    link = next_link(parse_html(markup), SITE + path)
    return link and link.attr("href")


def onward(text, pager, path):
    page = Page(f"<ul>{ROWS}</ul>{pager}", SITE + path, visit=Visit(SITE + path))
    results = load(Source("a.yaml", text)).read(page)
    return [visit.url.removeprefix(SITE) for visit in results if isinstance(visit, Visit)]


@pytest.mark.parametrize(
    "text",
    [
        *("Next 20 »", "Older entries", "Nächste Seite", "Page suivante", "Página siguiente"),
        *("Articles plus anciens", "Oudere berichten", "Nästa sida", "Następna strona", "Sljedeća"),
        *("Следующая страница", "Sonraki sayfa", "Trang sau", "الصفحة التالية", "下一页", "次 >"),
        *("次のページへ", "다음 페이지", "หน้าถัดไป"),
    ],
)
def test_words_for_next(text):
    assert found(f'<a href="/list?after=x">{text}</a>') == "/list?after=x"


@pytest.mark.parametrize(
    ("markup", "path", "wanted"),
    [
        ('<a href="?c=x" aria-label="Go to next page"><svg></svg></a>', "/list", "?c=x"),
        ('<a href="?c=x"><img src="a.gif" alt="Weiter"></a>', "/list", "?c=x"),
        ('<link rel="next" href="/list_2.html">', "/list", "/list_2.html"),
        ('<nav aria-label="Pagination"><a href="?c=x">→</a></nav>', "/list", "?c=x"),
        ('<p class="pager"><a href="?seite=4">Áfram</a>', "/list?seite=3", "?seite=4"),
        ('<a href="?page=4&pageSize=32">»</a>', "/list?page=3&pageSize=32", "?page=4&pageSize=32"),
        ('<a href="?start=40">»</a>', "/list?start=20", "?start=40"),
        ('<a href="?page=2">Показать ещё</a>', "/list", "?page=2"),
        ('<a href="/page/2/">« Previous Entries</a>', "/", "/page/2/"),
        (
            '<a href="/page/4">« Önceki</a><a class="next" href="/page/2">»</a>',
            "/page/3",
            "/page/4",
        ),
        ('<a href="/page/499">Older</a>', "/page/500", "/page/499"),
        ('<li class="next last"><a href="?c=x">Next</a>', "/list", "?c=x"),
        ('<a href="?o=9">Next</a> <a href="?o=9">Last</a>', "/list", "?o=9"),
        ('<p class="pager"><a href="?o=90">»</a><a href="?o=10">&gt;</a>', "/list", "?o=10"),
        ('<p><a href="#">1</a> <a href="/l-2">2</a> <a href="/l-3">3</a>', "/list", "/l-2"),
        ('<p>1 <a href="?p=2&by=2">2</a> <a href="?p=2&by=n">Next</a>', "/list", "?p=2&by=n"),
    ],
)
def test_a_link_to_the_next_page(markup, path, wanted):
    assert found(markup, path) == wanted


@pytest.mark.parametrize(
    "markup",
    [
        '<a href="/post/7">vor 2 Tagen</a>',
        '<a href="/guide/7">Next steps</a>',
        '<a href="/brands/next">Next</a>',
        '<a href="/post/7"><img src="a.jpg" title="Next level kettle"></a>',
        '<p class="pager"><a class="next" href="?limit=all">Show all</a>',
        '<p class="pager"><a class="folder" href="/files/7"><img src="placeholder.png"></a>',
        '<li class="disabled"><a href="?page=2">Next</a>',
        '<p class="pager"><a href="?page=9" title="Last page">»</a>',
        '<div class="calendar"><b>19</b> <a href="/20260320">20</a></div>',
        '<link rel="next" href="/another-post">',
        "".join(f'<p>Post <a href="/post/{n}">weiter »</a></p>' for n in range(4)),
        "".join(f'<p class="pages"><a href="/topic/{n}?page=2">»</a></p>' for n in range(4)),
    ],
)
def test_what_is_no_link_to_the_next_page(markup):
    assert found(markup) is None


def test_a_link_to_the_next_ten_pages_is_not_taken_for_that_to_the_next_one():
    numbers = "".join(f'<a href="?page={n}">{n}</a>' for n in range(2, 11))
    pager = f'<p class="pager"><b>1</b>{numbers}<a class="next" href="?page=11">다음</a>'
    assert found(pager) == "?page=2"


def test_links_count_from_the_base():
    pager = '<base href="/"><a href="forum/7/page-3">»</a>'
    text = draft(f"<ul>{ROWS}</ul>{pager}", SITE + "/forum/7/page-2", many=True)
    assert onward(text, pager, "/forum/7/page-2") == ["/forum/7/page-3"]


@pytest.mark.parametrize("label", ['<img src="/7.gif">', "Áfram", "Next {rest}"])
def test_the_selector_holds_on_later_pages(label):
    def pager(current):
        links = [f'<a href="/list/{current - 1}"><img src="/6.gif"></a>'] * (current > 1)
        links += [
            f"<b>{n}</b>" if n == current else f'<a href="/list/{n}">{n}</a>' for n in (1, 2, 3)
        ]
        onward_link = f'<a href="/list/{current + 1}">{label.format(rest=30 - current)}</a>'
        return f'<p class="pages">{"".join(links)}{onward_link * (current < 3)}</p>'

    text = draft(f"<ul>{ROWS}</ul>{pager(1)}", SITE + "/list/1", many=True)
    later = [onward(text, pager(n), f"/list/{n}") for n in (1, 2, 3)]
    assert later == [["/list/2"], ["/list/3"], []]
