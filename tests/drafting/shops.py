"""One shop of 14 goods on three pages, in several styles of markup."""

import json

NAMES = "Kettle Toaster Blender Whisk Ladle Sieve Grater Mortar Skillet Wok Tongs Peeler Jug Tray"
GOODS = [
    {
        "id": number,
        "title": f"{name} no. {number}",
        "maker": ("Alba", "Brio", "Corvo")[number % 3],
        "price": 7.5 + 130 * number,
        "was": 9.25 + 150 * number if number % 4 == 1 else None,
        "sku": f"K-{700 + number}",
    }
    for number, name in enumerate(NAMES.split())
]
PER_PAGE, LAST_PAGE = 6, 3

MENU = "".join(
    f'<li><a href="/{room}">{room}</a><ul class="hidden">'
    + "".join(f'<li><a href="/{room}/{shelf}">{room} shelf {shelf}</a>' for shelf in range(9))
    + "</ul></li>"
    for room in ("Kitchen", "Pantry", "Cellar", "Garden")
)
# Each style has a row, a price, a reduced price, and its links back and onward.
STYLES = {
    "utility classes": (
        '<div class="relative rounded-md p-2"><a class="block" href="{url}">'
        '<img class="w-full" src="{image}"></a><p class="text-xs">{maker}</p>'
        '<h3 class="text-lg"><a href="{url}">{title}</a></h3>'
        '<div class="flex">{prices}</div></div>',
        '<span class="font-bold text-black">{now}</span>',
        '<span class="text-xs line-through">{was}</span>'
        '<span class="font-bold text-red">{now}</span>',
        '<a class="px-2" href="{}">Back</a>',
        '<a class="px-2" href="{}">Next</a>',
    ),
    "hashed classes": (
        '<a class="Tile_root__x1Y2z" href="{url}"><img class="css-8f3k2" src="{image}">'
        '<span class="Tile_maker__9aB3c">{maker}</span>'
        '<span class="Tile_title__Q7w2e">{title}</span>'
        "{prices}</a>",
        '<span class="Cost_now__4rT5y">{now}</span>',
        '<span class="Cost_old__0pL9k">{was}</span><span class="Cost_now__4rT5y">{now}</span>',
        '<a class="Steps_arrow__1qA2z" href="{}">Previous</a>',
        '<a class="Steps_arrow__1qA2z" href="{}">Next</a>',
    ),
    "lazy pictures and icons": (
        '<article><img src="/blank.gif" data-src="{image}"><h2><a href="{url}">{title}</a></h2>'
        '<p class="maker">{maker}</p><p class="price">{prices}</p></article>',
        '<span class="amount">{now}</span>',
        '<del><span class="amount">{was}</span></del> <ins><span class="amount">{now}</span></ins>',
        '<a aria-label="Previous page" href="{}"><svg></svg></a>',
        '<a aria-label="Next page" href="{}"><svg></svg></a>',
    ),
    "a class for each price": (
        '<div class="item"><a href="{url}"><img src="{image}"></a><a class="name" href="{url}">'
        "{title}</a> by <i>{maker}</i><div>{prices}</div></div>",
        '<b class="regular">{now}</b>',
        '<s class="former">{was}</s><b class="special">{now}</b>',
        '<a href="{}"><i class="fa fa-chevron-left"></i></a>',
        '<a href="{}"><i class="fa fa-chevron-right"></i></a>',
    ),
}


def money(amount):
    return f"${amount:,.2f}"


def around(body):
    return (
        f'<!doctype html><html lang="en"><title>Cookshop</title><nav><ul>{MENU}</ul></nav>'
        f'<div hidden><h2>Basket</h2><span class="font-bold">$0.00</span></div><main>{body}</main>'
    )


def on_page(number):
    return GOODS[(number - 1) * PER_PAGE : number * PER_PAGE]


def row(style, good):
    template, plain, reduced, *_ = STYLES[style]
    prices = (reduced if good["was"] else plain).format(
        now=money(good["price"]), was=money(good["was"] or 0)
    )
    links = {"url": f"/goods/{good['id']}", "image": f"/pictures/{good['id']}.jpg"}
    return template.format(**good, **links, prices=prices)


def list_page(style, number):
    back, onward = STYLES[style][3:]
    pager = back.format(f"/?page={number - 1}") * (number > 1)
    pager += "".join(f'<a class="px-2" href="/?page={other}">{other}</a>' for other in (1, 2, 3))
    pager += onward.format(f"/?page={number + 1}") * (number < LAST_PAGE)
    rows = "".join(row(style, good) for good in on_page(number))
    return around(f"<h1>All goods</h1><div>{rows}</div><div>{pager}</div>")


def detail_page(style, good):
    """A reduced good has one fact more, before the others."""
    offer = "<dt>Offer</dt><dd>Until Sunday</dd>" if good["was"] else ""
    others = "".join(row(style, other) for other in GOODS[-3:])
    return around(
        f"<h1>{good['title']}</h1><dl>{offer}<dt>Maker</dt><dd>{good['maker']}</dd>"
        f"<dt>Code</dt><dd>{good['sku']}</dd></dl><h2>Related goods</h2><div>{others}</div>"
    )


def shop(style):
    pages = {f"/?page={number}": list_page(style, number) for number in (1, 2, 3)}
    pages |= {f"/goods/{good['id']}": detail_page(style, good) for good in GOODS}
    return pages | {"/": pages["/?page=1"]}


def api():
    def response(number):
        onward = f"/api?page={number + 1}" if number < LAST_PAGE else None
        body = {"data": {"goods": on_page(number)}, "links": {"next": onward}}
        return 200, {"Content-Type": "application/json"}, json.dumps(body).encode()

    return {f"/api?page={number}": response(number) for number in (1, 2, 3)}
