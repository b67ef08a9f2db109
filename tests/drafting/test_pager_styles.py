"""Whole drafts for the kinds of pager that forums, shops and blogs have, and for their decoys."""

import pytest

from scrapekit_suite import Page, Source, Visit, draft, load

SITE = "http://shop.test"
ROWS = "".join(f'<li><a href="/post/{n}">Post {n}</a> <i>by Ann {n}</i>' for n in range(5))
# In a pager's markup, this stands for the address of the next page.
NEXT = "@"


def onward(pager, path):
    markup = f"<main><div><ul>{ROWS}</ul><div>{pager}</div></div></main>"
    page = Page(markup, SITE + path, visit=Visit(SITE + path))
    results = load(Source("a.yaml", draft(markup, page.url, many=True))).read(page)
    return [visit.url.removeprefix(SITE) for visit in results if isinstance(visit, Visit)]


def leads_on(pager, path, wanted):
    return onward(pager.replace(NEXT, wanted), path) == [wanted]


@pytest.mark.parametrize(
    "text",
    [
        *("Next 20 jobs", "Die nächsten 10 Treffer", "Les 20 annonces suivantes", "Next products"),
        *("Pagina seguente", "Ältere Artikel", "Messages plus anciens", "Post più vecchi"),
        *("Mensagens antigas", "Starsze wpisy", "Starší příspěvky", "Äldre inlägg", "Daha eski"),
        *("Vanhemmat artikkelit", "Régebbi bejegyzések", "Postări mai vechi", "Edasi", "Tālāk"),
        *(
            "Tiếp theo",
            "Trang kế",
            "Bài đăng cũ hơn",
            "Posting lama",
            "Наредна",
            "Келесі",
            "Növbəti",
        ),
        *("Παλαιότερες αναρτήσεις", "رسائل أقدم", "לעמוד הבא", "შემდეგი", "Հաջորդ", "اگلا"),
        *("较早的帖子", "較舊的文章", "下一頁 »", "次の20件を表示", "過去の投稿", "บทความที่เก่ากว่า"),
    ],
)
def test_a_label_is_enough(text):
    assert leads_on(f'<a href="@">{text}</a>', "/list", "/list?after=x")


@pytest.mark.parametrize(
    "label",
    [
        '<i class="material-icons">chevron_right</i>',
        '<span class="material-symbols">navigate_next</span>',
        '<svg><use href="/sprite.svg#arrow-right"></use></svg>',
        '<svg><use xlink:href="#icon-next"></use></svg>',
        "<svg><title>Next page</title></svg>",
        '<i class="icon-next">\ue901</i>',
        '<i class="icon-right-open"></i>',
        '<img src="/i/arrow_r.gif">',
        '<img src="/i/right.png">',
        '<img src="/i/btn_fwd.gif">',
        '<img src="/i/nxt.gif">',
        '<img src="/i/7.gif" alt="&gt;">',
        "&gt; &gt;",
        "\u203a\u203a\u203a",
        "➡",
        "▶\ufe0e",
        "[&gt;&gt;]",
    ],
)
def test_an_icon_in_a_pager(label):
    assert leads_on(f'<p class="pagination"><a href="@">{label}</a>', "/list", "/list?after=x")


@pytest.mark.parametrize(
    ("path", "wanted"),
    [
        ("/news/", "/news/2/"),
        ("/news/7/", "/news/8/"),
        ("/news/", "/news/index2.html"),
        ("/news/index.html", "/news/index_2.html"),
        ("/news.html", "/news-2.html"),
        ("/forum-12-3.html", "/forum-12-4.html"),
        ("/list?cat=4", "/list?cat=4&sheet=2"),
        ("/list?cat=4&n=2", "/list?n=3&cat=4"),
        ("/list?q=a", "/list?q=a&_pgn=2"),
        ("/list?q=a", "/list?q=a&tx_news%5BcurrentPage%5D=2"),
        ("/index.php?showforum=3", "/index.php?showforum=3&st=30"),
        ("/list", "/list?page=1"),
    ],
)
def test_an_arrow_whose_address_counts_on(path, wanted):
    assert leads_on('<a href="@">»</a>', path, wanted)


@pytest.mark.parametrize(
    ("pager", "path", "wanted"),
    [
        ('<a class="older-link" href="@">Предыдущие</a>', "/", "/search?before=2026-01-01"),
        ('<p id="pager"><a class="next" href="@">Áfram</a>', "/", "/search?before=2026-01-01"),
        ('<a href="@">Previous 10</a> <a href="/">Next 10</a>', "/?skip=10", "/?skip=20"),
        ('<a href="@" title="Next page of this topic">Next</a>', "/t/7", "/t/7?page=2"),
        ('<a href="@" class="disabled:opacity-50">Next</a>', "/list", "/list?page=2"),
        ('<a href="@" rel="next">More</a>', "/news", "/news?after=x"),
        ('<a href="@" class="load-more">Áfram</a>', "/news", "/news?after=x&n=20"),
        ('<a href="@">See more stories</a>', "/news", "/news?cursor=x"),
        ('<a href="@" accesskey="n" data-action="next"></a>', "/news", "/news?cursor=x"),
        ('<a href="@" data-original-title="Next"><i></i></a>', "/news", "/news?c=x"),
        ('<a href="@"><input type="button" value="Next"></a>', "/news", "/news?c=x"),
        ('<a href="/news">Previous</a> | <a href="@">Next</a>', "/news/b", "/news/c"),
        (
            '<b>1</b> <a href="/i?board=1.20">2</a> <a href="@">»</a> <a href="/i?board=1.80">»|',
            "/i?board=1.0",
            "/i?board=1.20",
        ),
        (
            '<div class="slider"><a class="next" href="/?slide=2">Next</a></div>'
            '<p><a href="@">Older posts</a>',
            "/",
            "/page/2",
        ),
        (
            '<div class="has-slider"><p class="pager"><a href="@">Next</a></div>',
            "/list",
            "/list?page=2",
        ),
        (
            '<aside><p class="pager"><a rel="next" class="next" href="/v?page=2">Next</a></aside>'
            '<a href="@">Next</a>',
            "/list",
            "/list?page=2",
        ),
    ],
)
def test_a_pager(pager, path, wanted):
    assert leads_on(pager, path, wanted)


def test_numbers_with_a_word_for_screen_readers():
    word = '<span class="sr-only">Seite</span>'
    pager = f'<p class="pages"><b>{word} 1</b> <a href="/l-b?x">{word} 2</a>'
    assert onward(pager, "/l") == ["/l-b?x"]


def calendar():
    days = [f'<a href="/2026/03/{day}">{day}</a>' if day == 10 else day for day in range(1, 29)]
    weeks = ("".join(f"<td>{day}" for day in days[first : first + 7]) for first in range(0, 28, 7))
    return f"<table><tr>{'<tr>'.join(weeks)}</table>"


@pytest.mark.parametrize(
    ("decoy", "path"),
    [
        # The last page.
        ('<p class="pager"><a class="next" href="/list?page=5&s=1">Next</a>', "/list?page=5"),
        ('<p class="pager"><a class="next is-disabled" href="?page=6">Next</a>', "/list?page=5"),
        ('<p class="pager"><a class="next_disabled" href="?page=6">Next</a>', "/list?page=5"),
        ('<p class="pager"><a class="next" href="?page=6" disabled>Next</a>', "/list?page=5"),
        ('<p class="pager"><a class="next" href="/list?page=1">Next</a>', "/list?page=5"),
        ('<p class="pager"><a class="next" href="/blog/">Nýrri »</a>', "/blog/page/2/"),
        ('<p class="pager"><a class="next" rel="next" href="?t=1">Neuere Beiträge</a>', "/?t=2"),
        ('<p class="pager"><a href="/">Next</a>', "/page/2"),
        # The next article.
        ('<p class="nav-next"><a rel="next" href="/2026/03/tea">How to brew tea →</a>', "/2026/a"),
        ('<link rel="next" title="Top 10" href="/2026/03/top-10/">', "/2026/03/a/"),
        ('<p class="pager"><a class="next" href="/p/8">Next post: How to brew tea</a>', "/p/a"),
        ('<p class="pager"><a class="next" href="/t/7?view=next">Sujet suivant</a>', "/t/7"),
        # Steps through something else.
        (calendar(), "/"),
        ('<p><b>2025</b> <a href="/archive/2026">2026</a>', "/archive"),
        ('<div class="carousel"><div><ul><li><p><a href="/b/2">Next</a></ul></div></div>', "/"),
        ('<a href="/news/7"><i class="fa fa-angle-right"></i></a>', "/news"),
        ('<a href="/item/8">Blue kettle</a>', "/item/7"),
    ],
)
def test_a_decoy_is_not_followed(decoy, path):
    assert onward(decoy, path) == []
