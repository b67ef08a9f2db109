"""The bookshop's catalogue: a styled list of 24 books on two pages, and a page for each book."""

import re
from html import escape

BOOKS = [
    ("Frankenstein", "Mary Shelley", 1818, 6.50),
    ("Pride and Prejudice", "Jane Austen", 1813, 5.95),
    ("Moby-Dick", "Herman Melville", 1851, 8.25),
    ("The Time Machine", "H. G. Wells", 1895, 4.75),
    ("Jane Eyre", "Charlotte Brontë", 1847, 7.20),
    ("Dracula", "Bram Stoker", 1897, 7.00),
    ("Middlemarch", "George Eliot", 1871, 11.40),
    ("Treasure Island", "Robert Louis Stevenson", 1883, 5.50),
    ("Anna Karenina", "Leo Tolstoy", 1878, 12.90),
    ("Little Women", "Louisa May Alcott", 1868, 6.80),
    ("Great Expectations", "Charles Dickens", 1861, 8.60),
    ("Madame Bovary", "Gustave Flaubert", 1857, 7.45),
    ("Wuthering Heights", "Emily Brontë", 1847, 6.25),
    ("Don Quixote", "Miguel de Cervantes", 1605, 13.50),
    ("Heart of Darkness", "Joseph Conrad", 1899, 4.20),
    ("The Moonstone", "Wilkie Collins", 1868, 7.90),
    ("Candide", "Voltaire", 1759, 3.95),
    ("Walden", "Henry David Thoreau", 1854, 6.10),
    ("The Awakening", "Kate Chopin", 1899, 5.30),
    ("Robinson Crusoe", "Daniel Defoe", 1719, 6.70),
    ("Dead Souls", "Nikolai Gogol", 1842, 8.80),
    ("North and South", "Elizabeth Gaskell", 1855, 9.15),
    ("Effi Briest", "Theodor Fontane", 1895, 7.60),
    ("Germinal", "Émile Zola", 1885, 9.70),
]
PER_PAGE = 12
STYLE = """
body { margin: 0; font: 15px/1.4 system-ui, sans-serif; color: #2b2622; background: #faf7f2 }
a { color: inherit; text-decoration: none }
header { display: flex; gap: 28px; align-items: baseline; padding: 14px 24px;
  color: #fff; background: #23403a }
header strong { font: 22px Georgia, serif }
main, footer { max-width: 1000px; margin: auto; padding: 4px 24px 20px }
h1 { font: 26px Georgia, serif }
.books { display: grid; gap: 16px; grid-template-columns: repeat(auto-fill, minmax(130px, 1fr)) }
.book { padding: 10px; border-radius: 6px; background: #fff; box-shadow: 0 1px 3px #0002 }
.book h2 { margin: 8px 0 2px; font-size: 15px }
.book p { margin: 2px 0 }
.cover { height: 130px; max-width: 150px; border-radius: 2px 6px 6px 2px;
  background: radial-gradient(circle at 54% 60%, #fff4 0 20px, #0000 21px),
    linear-gradient(#0000 18px, #fffc 0 24px, #0000 0 30px, #fff7 0 33px, #0000 0) 60% / 60%
    no-repeat, linear-gradient(90deg, #0004 8px, #0000 0), hsl(var(--hue) 38% 40%) }
.author, footer { color: #70665c }
.price, .cost { font-weight: 600; color: #9c3d1e }
.pager { margin-top: 20px; text-align: right; text-decoration: underline }
"""
LAYOUT = """<!DOCTYPE html>
<html lang="en">
<head><meta charset="utf-8"><title>{title} | The Bookshop</title><style>{style}</style></head>
<body>
<header><strong>The Bookshop</strong><a href="/catalogue/">Classics</a>
<a href="/orders">Your orders</a></header>
<main><h1>{title}</h1>{content}</main>
<footer>An example site. Nothing here is for sale.</footer>
</body>
</html>"""


def slug(title):
    return re.sub(r"\W+", "-", title.lower())


def cover(year):
    return f'<div class="cover" style="--hue: {year * 47 % 360}"></div>'


def card(title, author, year, price):
    return f"""<article class="book">{cover(year)}
<h2 class="title"><a href="/catalogue/{slug(title)}">{escape(title)}</a></h2>
<p class="author">{escape(author)}</p><p class="price">€{price:.2f}</p></article>"""


def list_page(number):
    end = number * PER_PAGE
    cards = "\n".join(card(*book) for book in BOOKS[end - PER_PAGE : end])
    link = f'<a class="next" href="/catalogue/page-{number + 1}">Next page</a>'
    pager = f'<nav class="pager">{link if end < len(BOOKS) else ""}</nav>'
    content = f'<section class="books">{cards}</section>{pager}'
    return LAYOUT.format(title="Classics", style=STYLE, content=content)


def book_page(title, author, year, price):
    content = f"""{cover(year)}<p class="author">{escape(author)}</p>
<p class="price">€{price:.2f}</p><p>First published in <span class="year">{year}</span></p>"""
    return LAYOUT.format(title=escape(title), style=STYLE, content=content)


# By path.
PAGES = {
    "/catalogue/": list_page(1),
    "/catalogue/page-2": list_page(2),
    **{f"/catalogue/{slug(book[0])}": book_page(*book) for book in BOOKS},
}
