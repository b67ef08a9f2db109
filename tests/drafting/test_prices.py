"""The price of a product's page, drafted with no example and read from another product's."""

import json

import pytest

from scrapekit_suite import Source, draft, load

URL = "http://shop.test/"
PRODUCT = '<div itemscope itemtype="https://schema.org/Product">'
OFFER = '<p itemprop="offers" itemscope><b itemprop="price" content="{}">cheap</b></p>'
LINKED_DATA = json.dumps({"@type": "Product", "name": "Pot", "sku": "A"})


def price_from(drafted_page, other_page):
    (item,) = load(Source("a.yaml", draft(drafted_page, URL, many=False))).extract(other_page, URL)
    return item.get("price")


@pytest.mark.parametrize(
    "template",
    [
        f'<p class="price">$3.00</p>{PRODUCT}<h1>Pot</h1>{OFFER.format("PRICE")}</div>',
        '<meta property="og:price:amount" content="PRICE"><h1>Pot</h1><p>$3.00<p>$PRICE',
        '<meta property="og:price:amount" content="9.99"><h1>Pot</h1><p class="price">$PRICE',
        '<h1>Pot</h1><div><b class="price">US$</b><b>PRICE</b> <i>each</i></div>',
        '<h1>Pot</h1><p><b>Sale price:</b> <span class="price">$</span><span>PRICE</span></p>',
        f'{PRODUCT}<h1>Pot</h1><div itemprop="price"><p>$PRICE</p><p>$PRICE</p></div></div>',
        '<h1>Pot</h1><p class="shipping-price">$3.00</p><p class="price">$PRICE</p>',
        '<h1>Pot</h1><p class="ends">14:06:11 GMT</p><p class="amount">$PRICE</p>',
        '<h1>Pot</h1><p><b class="priceold">$99.00</b> <b class="pricenew">$PRICE</b></p>',
        '<div><b class="total">$3.00</b></div><div><div><h1>Pot</h1><b class="now">$PRICE</b>',
        '<h1>Pot</h1><p><a href="/pan"><img src="a.jpg"></a><i>$3.00</i></p><h2>$PRICE</h2>',
        f'<script type="application/ld+json">{LINKED_DATA}</script><h1>Pot</h1><p>$PRICE</p>',
    ],
)
def test_the_price_among_other_amounts(template):
    assert price_from(template.replace("PRICE", "12.50"), template.replace("PRICE", "7.25")) == 7.25


def test_a_price_in_several_parts_is_read_whole():
    page = '<h1>Pot</h1><p class="price"><i>$</i><b class="whole">{}<u>.</u></b><b>{}</b></p>'
    assert price_from(page.format(12, 99), page.format(7, 25)) == 7.25


@pytest.mark.parametrize("many", [False, True])
def test_cents_with_no_mark_are_not_taken_for_the_price(many):
    row = '<li><h1>Pot {0}</h1><p class="price">$1{0}<sup>99</sup></p>'
    page = "".join(map(row.format, range(4 if many else 1)))
    text = draft(page, URL, many=many)
    assert "price: {css: .price, type: number}  # check: its cents have no decimal mark" in text


def test_a_currency_is_never_called_the_price():
    page = '<h1>Pot</h1><p><b>Sale price:</b> <span class="price">$</span><span>12</span> each</p>'
    (item,) = load(Source("a.yaml", draft(page, URL, many=False))).extract(page, URL)
    assert item == {"title": "Pot", "price": 12, "currency": "$", "sale_price": 12}
    row = '<li><h2>Pot {0}</h2><b class="price">{1}</b> <i>{0}</i> a month'
    page = "".join(row.format(n, ("US$", "R$")[n % 2]) for n in range(10, 16))
    first, *_ = load(Source("a.yaml", draft(page, URL, many=True))).extract(page, URL)
    assert (first["price"], first["currency"]) == (10, "US$")


def test_a_rating_is_not_what_a_page_is_about():
    rating = json.dumps({"@type": "AggregateRating", "ratingValue": 4, "reviewCount": 9})
    page = f'<script type="application/ld+json">{rating}</script><h1>Pot</h1><p>$PRICE</p>'
    assert price_from(page.replace("PRICE", "12.50"), page.replace("PRICE", "7.25")) == 7.25


def test_a_product_with_fewer_offers():
    page = PRODUCT + "<h1>Pot</h1>{}</div>"
    assert price_from(page.format(OFFER.format(5) * 2), page.format(OFFER.format(7))) == 7


def test_thousands_that_a_space_groups():
    page = '<h1>Pot</h1><p class="prix">{} €</p>'
    assert price_from(page.format("1 299,50"), page.format("2 000,25")) == 2000.25
