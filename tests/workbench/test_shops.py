"""A user clicks through each style of shop, and the saved file must give every value."""

import pytest
from playwright.sync_api import expect

from tests.drafting import shops
from tests.workbench.running import cells, editor_text

PICTURE = b'<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40"/>'
# More pagers, for rows of any style: each has its link back and its link onward.
PAGERS = {
    "page items": (
        '<li class="page-item"><a class="page-link" href="{}">Previous</a></li>',
        '<li class="page-item"><a class="page-link" href="{}">Next</a></li>',
    ),
    "drawn arrows": (
        '<a class="prev" href="{}">Previous</a>',
        '<a class="next" rel="next" href="{}"><svg width="16" viewBox="0 0 9 9">'
        '<path d="M0 0h9v9H0z"/></svg></a>',
    ),
}
MORE_STYLES = {
    name: (*shops.STYLES["a class for each price"][:3], *pager) for name, pager in PAGERS.items()
}


def add(tab, target, key, name=None):
    """Click on the page, and take the first choice that sets this key."""
    before = editor_text(tab)
    target.click()
    kind = tab.get_by_label("Name of the field") if name else tab.get_by_text(key, exact=True)
    choice = tab.locator("#picker .choice").filter(has=kind).first
    if name:
        choice.get_by_label("Name of the field").fill(name)
    choice.get_by_role("button").click()
    expect(tab.locator("#picker")).to_be_hidden()
    assert editor_text(tab) != before


def save_and_run(tab, scrapekit):
    tab.get_by_role("button", name="Save").click()
    expect(tab.locator("#unsaved")).to_be_hidden()
    done = scrapekit("run", "shop.yaml")
    assert done.status == 0, editor_text(tab) + done.log
    return sorted(done.items, key=lambda item: item["price"])


@pytest.mark.parametrize("style", [*shops.STYLES, *MORE_STYLES])
def test_a_shop(window, serve, write, scrapekit, monkeypatch, style):
    monkeypatch.setattr(shops, "STYLES", shops.STYLES | MORE_STYLES)
    sheet = '<link rel="stylesheet" href="/shop.css"><nav>'
    pages = {path: page.replace("<nav>", sheet) for path, page in shops.shop(style).items()}
    pages["/shop.css"] = 200, {"Content-Type": "text/css"}, b'@import "menus.css";'
    pages["/menus.css"] = 200, {"Content-Type": "text/css"}, b".hidden { display: none }"
    site = serve(pages | {"*": (200, {"Content-Type": "image/svg+xml"}, PICTURE)})
    write("shop.yaml", f"start: {site.url}/\n")
    tab = window("shop.yaml")
    page, good = tab.frame_locator("#frame"), shops.GOODS[0]
    expect(page.get_by_text("Kitchen shelf 0")).to_be_hidden()
    expect(page.locator("main img").first).to_have_js_property("naturalWidth", 40)
    title = page.get_by_text(good["title"])

    add(tab, title, "each")
    add(tab, title, "fields", "title")
    add(tab, page.get_by_text(shops.money(good["price"]), exact=True), "fields", "price")
    add(tab, page.locator("main img").first, "fields", "image")
    add(tab, page.locator("main a").last, "next")
    add(tab, title, "detail")
    tab.get_by_role("tab", name="Links").click()
    tab.get_by_role("button", name=f"{site.url}/goods/0").click()
    add(tab, page.get_by_text(good["sku"]), "fields", "sku")
    add(tab, page.locator("dd", has_text=good["maker"]), "fields", "maker")
    expect(cells(tab).last).to_have_text(good["maker"])

    assert save_and_run(tab, scrapekit) == [
        {name: good[name] for name in ("title", "price", "sku", "maker")}
        | {"image": f"{site.url}/pictures/{good['id']}.jpg"}
        for good in shops.GOODS
    ]


def test_an_api(window, serve, write, scrapekit):
    site = serve(shops.api())
    write("shop.yaml", f"start: {site.url}/api?page=1\n")
    tab = window("shop.yaml")

    def value(key):
        return tab.frame_locator("#frame").locator(f'[data-key="{key}"]').first

    add(tab, value("title"), "each")
    for name in ("title", "price"):
        add(tab, value(name), "fields", name)
    add(tab, value("next"), "next")
    wanted = [{"title": good["title"], "price": good["price"]} for good in shops.GOODS]
    assert save_and_run(tab, scrapekit) == wanted


def test_a_shop_that_scripts_build(window, serve, write, scrapekit):
    rows = "".join(shops.row("utility classes", good) for good in shops.GOODS)
    site = serve(
        {"/": f"<main></main><script>document.body.firstChild.innerHTML = `{rows}`</script>"}
    )
    write("shop.yaml", f"start: {site.url}/\nrender: true\n")
    tab = window("shop.yaml")
    price = tab.frame_locator("#frame").get_by_text("$7.50", exact=True)
    add(tab, price, "each")
    add(tab, price, "fields", "price")
    assert save_and_run(tab, scrapekit) == [{"price": good["price"]} for good in shops.GOODS]
