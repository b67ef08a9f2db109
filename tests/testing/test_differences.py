from scrapekit_suite import Page, load
from scrapekit_suite.testing.differences import differences, losses
from scrapekit_suite.testing.outcome import PageResults

URL = "http://a.test/"


def test_a_new_row_is_one_difference_and_a_type_is_part_of_a_value():
    rows = [{"n": number} for number in range(5)]
    assert list(differences(PageResults(rows), PageResults([{"n": 9}, *rows]))) == [
        'item 1: added {"n": 9}'
    ]
    assert list(differences(PageResults([{"n": 1}]), PageResults([{"n": True}]))) == [
        "item 1: n: 1 -> true"
    ]


def test_only_what_is_no_longer_found_is_a_loss():
    old = PageResults([{"name": "a", "in_stock": True, "sizes": [{"cm": 1}]}])
    changed = PageResults([{"name": "b", "in_stock": False, "sizes": [{"cm": 2}]}])
    assert not list(losses(old, {"in_stock: .stock (a.yaml:3)"}, changed))
    emptied = PageResults([{"name": "b", "in_stock": True, "sizes": [{"cm": None}]}])
    assert list(losses(old, set(), emptied)) == [
        "stopped matching: sizes.cm is filled in 0 of 1 item, and was in 1 of 1"
    ]


def test_a_text_that_has_become_markup_is_a_loss():
    plain, page = PageResults([{"name": "Tea"}]), PageResults([{"name": "<h2>Tea</h2>"}])
    assert list(losses(plain, set(), page)) == ["stopped matching: name now holds markup"]
    assert not list(losses(page, set(), page))


def test_texts_that_look_alike_are_told_apart():
    (line,) = differences(PageResults([{"n": "1\xa0kg"}]), PageResults([{"n": "1 kg"}]))
    assert line == r'item 1: n: "1\u00a0kg" -> "1 kg"'


def test_a_list_in_an_item_is_compared_before_its_last_page(write):
    rules = "fields: {title: h1}\ndetail: {link: a, into: notes, each: p, next: a, fields: {by: b}}"
    definition = load(write("site.yaml", rules))

    def read(text):
        (visit,) = PageResults.of(definition.read(Page("<h1>T</h1><a href=/1>", URL))).visits
        return PageResults.of(definition.read(Page(text, visit.url, visit=visit)))

    whole, longer = read("<p><b>Ada"), read("<p><b>Ada</b></p><a href=/2>")
    assert not list(losses(whole, whole.matched, longer))
    assert list(differences(longer, read("<p><b>Eve</b></p><a href=/2>"))) == [
        'link 1: records[1].by: "Ada" -> "Eve"'
    ]
