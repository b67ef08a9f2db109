import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapekit_suite import DefinitionError
from scrapekit_suite.core.source import Source
from scrapekit_suite.core.url_list import read_url_list

A, B = "http://a.test/saw?id=1", "https://b.test/axe"


def urls_in(text, name="urls.csv"):
    return read_url_list(Source.of(text, name))[0]


@pytest.mark.parametrize("name", ["urls.csv", "urls.txt"])
@pytest.mark.parametrize(
    "text",
    [
        f'\ufeff{A}\r\n\r\n# note, "one\r\n  {B}\xa0\r\n',
        f"url\n{A}\n{B}",
        f'"Pages"\n"{A}"\n"{B}"',
        f"Tools, spring\n\nLink\n{A}\nLink\n{B}",
        f"url,name,price\n{A},Hand saw,11.5\n{B},Axe,3",
        f"url, name\n{A}, Saw\n{B}",
        f"sep=;\nSeite;Preis\n{A};11,5\n;\n{B};3,0",
        f"Stock list;;\n;;\nName;URL;Preis\nSäge, groß;{A};11,5\nNone yet;;1\nAxt;{B};3",
        f"Source:,http://shop.test/\n\nname,image,url\nSaw,{B}.png,{A}\nAxe,,{B}",
        f"{A}\tSaw, large\n{B}\tAxe",
        f"1,{A}\n2,{B}",
        f'"{A}",Saw\n"{B}",Axe',
        f'name|url\n"Two\nlines"|{A}\nAxe|{B}',
        f",,\n,url,\n,{A},\n,{B},",
    ],
)
def test_a_list_as_people_save_it(text, name):
    assert urls_in(text, name) == [A, B]


def test_a_csv_file_needs_no_header_if_its_cells_cannot_be_part_of_a_url():
    assert urls_in(f"{A},Hand saw\n{B},Axe") == [A, B]
    assert urls_in(f"{A};;\n{B};;") == [A, B]


def test_a_url_keeps_its_own_commas_and_quotes():
    urls = ["http://a.test/@1.5,2.5;z", 'http://a.test/?q={"a":1,"b":2}']
    assert urls_in("\n".join(urls), "urls.txt") == urls
    assert urls_in("\n".join(["url", *urls])) == urls
    assert urls_in("\n".join([*urls, B])) == [*urls, B]
    assert urls_in(f'url,name\n"{urls[0]}",Map') == urls[:1]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (f"{A},1\n{B},2", 1, "',' may separate columns"),
        (f"page,image\n{A},{B}", 2, "columns 1 and 2 hold URLs"),
        (f"url,name\n{B},Axe\n{A},2,Saw", 3, "wider than the header"),
        (f'url,name\n{A},"Saw\n{B},Axe', 2, "quotes"),
        (f"a.test/first\n{A}", 1, "must start with http"),
        (f"name,page\nSaw,www.a.test\nAxe,{B}", 2, "must start with http"),
        (f"url\nfirst\n{A}", 2, "must start with http"),
        (f"{A}\nTotal", 2, "must start with http"),
        (f"{A} {B}", 1, "more than a URL"),
        (f"url\n{A}\n{B}\tnote", 3, "wider than the header"),
        (f"1,{A}\n2,", 2, "no URL in column 2"),
        ("url,name\n", 1, "no URL"),
        ("# nothing\n\n", 1, "no URL"),
    ],
)
def test_what_is_unclear_or_wrong_is_named_on_its_line(text, line, cause):
    with pytest.raises(DefinitionError) as caught:
        urls_in(text)
    (problem,) = caught.value.problems
    assert problem.position.line == line
    assert cause in problem.message


@given(
    st.lists(
        st.tuples(st.text('ab,;|="', max_size=5), st.text('ab ,;|"\n', max_size=5)), min_size=1
    ),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from([1, -1]),
)
def test_any_table_with_a_header_gives_its_urls(cells, separator, quoting, direction):
    rows = [(f"http://a.test/{path}", name) for path, name in cells]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting)
    writer.writerows(row[::direction] for row in [("url", "name"), *rows])
    assert urls_in(text.getvalue()) == [url for url, _ in rows]
