"""Repair hints on a shop with crossed-out prices: right or absent, and never wrong."""

import pytest

from scrapekit_suite import Page, load
from scrapekit_suite.drafting.hints import Sample, hints_for
from scrapekit_suite.testing.outcome import PageResults

# A name, a price, and an old price.
GOODS = [
    ("Kettle", 24.5, 30),
    ("Toaster", 41, None),
    ("Blender", 59.99, 75),
    ("Whisk", 4.2, None),
    ("Ladle", 6, 8.5),
    ("Sieve", 7.75, 9),
    ("Grater", 11, None),
    ("Mortar", 19, 22),
]
UNSEEN = [("Pan", 33, 44), ("Pot", 27, None), ("Lid", 3, 5)]


class Shop:
    def __init__(
        self,
        now='<span class="price">{}</span>',
        old='<span class="old-price">{}</span>',
        prices="{old} {now}",
        name='<h2 class="name"><a href="/{0}">{0}</a></h2>',
        row='<li class="product">{name}<p>{prices}</p></li>',
        head="",
    ):
        self.__dict__.update(locals())

    def page(self, goods):
        rows = [
            self.row.format(
                name=self.name.format(name),
                prices=self.prices.format(
                    now=self.now.format(f"${now:.2f}"),
                    old=self.old.format(f"${old:.2f}") if old else "",
                ),
            )
            for name, now, old in goods
        ]
        html = f"<!doctype html><title>Shop</title>{self.head}<h1>Shop</h1><ul>{''.join(rows)}</ul>"
        return Page(html, "http://shop.test/")


CHANGES = {
    "price renamed": Shop(now='<span class="amount">{}</span>'),
    "both renamed": Shop('<span class="cost">{}</span>', '<span class="cost-was">{}</span>'),
    "generated names": Shop('<span class="x9f3k">{}</span>', '<span class="q2b7z">{}</span>'),
    "tags for classes": Shop("<ins>{}</ins>", "<del>{}</del>"),
    "only the old one marked": Shop("<span>{}</span>", "<s>{}</s>"),
    "wrapped": Shop('<span class="box"><b class="value">{}</b></span>'),
    "order swapped": Shop('<em class="now">{}</em>', '<em class="then">{}</em>', "{now} {old}"),
    "one shared class": Shop('<i class="money is-now">{}</i>', '<i class="money is-was">{}</i>'),
    "attributes": Shop('<span itemprop="price">{}</span>', '<span data-kind="rrp">{}</span>'),
    "inline style": Shop("<b>{}</b>", '<span style="text-decoration: line-through">{}</span>'),
    "style sheet": Shop(
        '<span class="a">{}</span>',
        '<span class="b">{}</span>',
        head="<style>p { margin: 0 } .b { text-decoration: line-through }</style>",
    ),
    "the old one inside del": Shop('<i class="sum">{}</i>', '<del><i class="sum">{}</i></del>'),
    "the old one has a class more": Shop('<i class="sum">{}</i>', '<i class="sum was">{}</i>'),
    "rows renamed": Shop(row='<li class="card">{name}<p>{prices}</p></li>'),
    "all renamed": Shop(
        '<span class="c-now">{}</span>',
        '<del class="c-then">{}</del>',
        name='<h3 class="c-title"><a href="/{0}">{0}</a></h3>',
        row='<li><article class="c"><header>{name}</header><div>{prices}</div></article></li>',
    ),
}
LIST = """
each: .product
fields:
  name: .name
  price: {css: .price, type: number}
"""
DEFINITIONS = {
    "list": LIST,
    "list with old prices": LIST + "  was: {css: .old-price, type: number}\n",
    "list of texts": LIST.replace("{css: .price, type: number}", ".price"),
    "one product": LIST.replace("each: .product\n", ""),
}


def hints_after(write, text, shop, is_live, changed=lambda goods: goods):
    path = write("shop.yaml", text)
    definition = load(path)
    lists = [GOODS[:4], GOODS[4:]] if "each" in text else [[good] for good in GOODS[:3]]
    samples = []
    for goods in lists:
        before = Shop().page(goods)
        recorded = PageResults.of(definition.read(before))
        samples.append(Sample(shop.page(changed(goods)), recorded, before if is_live else None))
    return hints_for(str(path), definition, samples)


def repaired(text, hints):
    for hint in hints:
        if hint.selector:
            text = text.replace(f" {hint.probe.written}", f" '{hint.selector}'")
    return text


def verdict(write, text, shop, hints):
    """Judged on goods that the hints have never seen."""
    original, mended = load(write("a.yaml", text)), load(write("b.yaml", repaired(text, hints)))
    lists = [UNSEEN] if "each" in text else [[good] for good in UNSEEN]
    wanted = [at for goods in lists for at in original.extract(Shop().page(goods).text)]
    found = [at for goods in lists for at in mended.extract(shop.page(goods).text)]
    if found == wanted:
        return "right"
    for name in (hint.probe.name for hint in hints if hint.selector and hint.probe.name != "each"):
        if [item[name] for item in found] != [item[name] for item in wanted]:
            return "wrong"
    return "absent"


@pytest.mark.parametrize("is_live", [True, False])
@pytest.mark.parametrize("kind", DEFINITIONS)
def test_changed_markup(write, kind, is_live):
    text = DEFINITIONS[kind]
    verdicts = {
        name: verdict(write, text, shop, hints_after(write, text, shop, is_live))
        for name, shop in CHANGES.items()
    }
    assert "wrong" not in verdicts.values(), verdicts
    assert list(verdicts.values()).count("right") >= 0.8 * len(CHANGES), verdicts


def on_sale(goods):
    return [(name, now - 1, now) for name, now, _ in goods]


def dearer(goods):
    return [(name, now + 1, now) for name, now, _ in goods]


def sale_ended(goods):
    return [(name, old or now, None) for name, now, old in goods]


def one_on_sale(goods):
    return on_sale(goods[:1]) + goods[1:]


@pytest.mark.parametrize("is_live", [True, False])
@pytest.mark.parametrize("changed", [on_sale, dearer, sale_ended, one_on_sale])
def test_a_recorded_price_that_is_now_another_one_gets_no_hint(write, changed, is_live):
    for text in DEFINITIONS.values():
        for name, shop in CHANGES.items():
            hints = hints_after(write, text, shop, is_live, changed)
            given = [str(at) for at in hints if at.selector and at.probe.name in ("price", "was")]
            assert not given, (name, text)


def hints_between(write, text, *pairs):
    path = write("site.yaml", text)
    definition = load(path)
    pages = [[Page(html, "http://shop.test/") for html in pair] for pair in pairs]
    samples = [Sample(new, PageResults.of(definition.read(old)), old) for old, new in pages]
    return {hint.probe.name: hint.selector for hint in hints_for(str(path), definition, samples)}


def test_links_lists_and_attributes(write):
    text = """
        each: li
        fields:
          name: b
          code: .code::attr(data-id)
          tags: {each: .tag}
        detail: {link: a.more, fields: {text: p}}
        next: a.next
        follow: .menu a
    """
    row = (
        '<li><b>{0}</b><i class="code" data-id="{0}-1"></i><u class="tag">{0}x</u>'
        '<u class="tag">y</u><a href="/cart">Buy</a><a class="more" href="/{0}">More</a>'
    )
    old = (
        f'<nav class="menu"><a href="/p">p</a><a href="/q">q</a></nav><ul>{row.format("aa")}'
        f'{row.format("bb")}</ul><a class="next" href="/2">Next</a>'
    )
    new = old
    for name in ("code", "tag", "more", "next", "menu"):
        new = new.replace(f'"{name}"', f'"new-{name}"')
    assert hints_between(write, text, (old, new)) == {
        "code": ".new-code::attr(data-id)",
        "tags": ".new-tag",
        "link": ".new-more",
        "next": ".new-next",
        "follow": ".new-menu a",
    }


def test_a_hint_must_suit_every_page(write):
    old = '<p class="by">{}</p>'
    first = old.format("Ann"), '<p class="author">Ann</p>'
    assert hints_between(write, "fields: {by: .by}", first, [old.format("Bob")] * 2) == {
        "by": ".by, .author"
    }
    gone = old.format("Bob"), '<p class="author">Eve</p>'
    assert hints_between(write, "fields: {by: .by}", first, gone) == {"by": None}


def test_a_number_that_only_happens_to_be_the_same_gets_no_hint(write):
    old = '<p class="stock">5</p><p class="stars">5</p>'
    text = "fields: {stock: {css: .stock, type: integer}}"
    assert hints_between(write, text, (old, '<p class="stars">5</p>')) == {"stock": None}
    assert hints_between(write, text, (old, old.replace("stock", "left"))) == {"stock": ".left"}


def test_a_list_may_have_gained_a_row(write):
    hints = hints_after(write, LIST, CHANGES["all renamed"], True, lambda at: [UNSEEN[0], *at])
    assert verdict(write, LIST, CHANGES["all renamed"], hints) == "right"


def test_a_price_in_words_is_a_price_too(write):
    old, new = '<p class="price">10 dollars</p>', "<del>10 dollars</del> <b>8 dollars</b>"
    assert hints_between(write, "fields: {price: .price}", (old, new)) == {"price": None}


@pytest.mark.parametrize(
    ("value", "stays", "new"),
    [
        ("Acme", '<p class="seller">Acme</p>', ""),
        ("Acme", "<div><a>Acme</a><a>Bolt</a></div>", '<p class="maker">Acme Ltd</p>'),
        ("Red", "", "<select><option>Red<option>Blue</select>"),
        ("In stock", "", '<p>Sold out</p><aside>Pot <i class="left">In stock</i></aside>'),
        ("$5.00", "", '<div><div><p>Free over <b class="min">$5.00</b></div></div><b>$4.00</b>'),
        ("$5.00", "", '<p class="list-price">$5.00</p> See the cart for ours'),
        ("2 kg", "", "<table><tr><th>Colour<td>Red<tr><th>Weight<td>2 kg</table>"),
    ],
)
def test_something_else_with_the_same_value_gets_no_hint(write, value, stays, new):
    pair = f'{stays}<p class="own">{value}</p>', stays + new
    assert hints_between(write, "fields: {own: .own}", pair) == {"own": None}


def test_a_hint_names_what_an_element_is_and_not_its_state(write):
    old = '<li class="row"><b>Pot</b><i class="own">Gone</i></li>'
    new = '<li class="on-sale product-card"><b>Pot</b><i class="gone supply">Gone</i></li>'
    hints = hints_between(write, "each: .row\nfields: {name: b, own: .own}", (old, new))
    assert hints == {"each": ".product-card", "own": ".supply"}


@pytest.mark.parametrize(
    ("link", "hint"),
    [
        ('<a class="pager-forward" href="/2">Next</a>', ".pager-forward"),
        ('<a class="btn" href="/2">Next</a>', '.btn:contains("Next")'),
        ("", None),
    ],
)
def test_the_next_link_is_neither_a_number_nor_like_the_link_back(write, link, hint):
    page = '<h1>Shop</h1><a class="page" href="/2">2</a>'
    pair = page + '<a class="on" href="/2">Next</a>', page + link
    assert hints_between(write, "fields: {name: h1}\nnext: .on", pair) == {"next": hint}
