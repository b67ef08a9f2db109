import pickle
from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapekit_suite.datadef import NULL_NODE, HtmlTree, JsonTree, PageError, Status
from scrapekit_suite.languages.datadef.html_tree import MAX_NESTING
from scrapekit_suite.languages.datadef.patterns import Pattern

ALL = {"path": "all"}
PIECES = """< > </ /> <a <b> </a> </b> <root> </root> <script> </script> <!-- --> <![CDATA[ ]]> <?
    = ' " & &# x ;"""
WORDS = st.text("ab<>&\"' é", max_size=6).map(str.strip)
ELEMENTS = st.recursive(
    st.just([]),
    lambda inner: st.lists(
        st.tuples(st.sampled_from("pqr"), WORDS, WORDS, inner, WORDS), max_size=3
    ),
    max_leaves=8,
)


def test_html_nodes():
    tree = HtmlTree('<DIV Id=" a " hidden>x<b>y</b>z<i></i></DIV>')
    (div,) = tree.root.children
    bold, italic = div.children
    assert (tree.root.tag, tree.root.parent, tree.root.level) == ("root", None, 0)
    assert (div.attributes, div.attribute("ID")) == ({"id": "a", "hidden": None}, "a")
    assert (bold.tag, bold.text, bold.tail, bold.value) == ("b", "y", "z", None)
    assert (italic.parent, italic.dtree, italic.root) == (div, tree, tree.root)
    assert (italic.level, italic.child_index, div.children_by_tag("I")) == (2, 1, [italic])


def test_json_nodes():
    tree = JsonTree.parse('{"z": [5, null], "a": {}}')
    root, five = tree.root, tree.root.child("z").child(0)
    assert (root.key, root.type, root.value, root.keys) == ("ROOT", "dict", None, ["z", "a"])
    assert (root.key_index, root.child("a").child_index) == ({"z": 0, "a": 1}, 1)
    assert (five.key, five.type, five.value, five.level, five.children) == (0, "value", 5, 2, [])
    assert (five.parent.type, five.dtree, five.root) == ("list", tree, root)
    assert root.children[0].children[0] is five
    assert [five.parent.child(key) for key in (-1, 2, "0", 0.5)] == [None] * 4
    assert tree.outline() == "'ROOT': dict\n  'z': list\n    0: 5\n    1: None\n  'a': dict"


def test_the_null_node(compiled):
    assert NULL_NODE.value is None
    assert pickle.loads(pickle.dumps(NULL_NODE)) is NULL_NODE
    result = compiled([ALL], data={"init-path": [{"key": "gone"}]}).extract({"a": 1})
    assert (result.start_node, result.status) == (NULL_NODE, Status.NO_START_NODE)


def markup(elements):
    return "".join(
        f'<{tag} t="{escape(title)}">{escape(text)}{markup(inner)}</{tag}>{escape(tail)}'
        for tag, title, text, inner, tail in elements
    )


def shape(node):
    return [(n.tag, n.attribute("t"), n.text, shape(n), n.tail) for n in node.children]


@given(ELEMENTS)
def test_tidy_markup_gives_its_own_tree(elements):
    assert shape(HtmlTree(markup(elements)).root) == elements


@given(st.lists(st.sampled_from([*PIECES.split(), " "]), max_size=25).map("".join))
def test_any_markup_gives_a_sound_tree(page):
    for node in list(HtmlTree(page).root.walk())[1:]:
        assert node.parent.children[node.child_index] is node
        assert node.level == node.parent.level + 1


@pytest.mark.parametrize(
    "piece", ["<a ", '<a b="', "<!--", "<![CDATA[", "</a", "<script>", "< ", "&#1"]
)
def test_markup_that_never_ends_is_read_in_one_pass(piece):
    assert len(HtmlTree("<p>a</p>" + piece * 200_000).root.children) <= 2


def test_references_give_text_that_can_be_written(read):
    text = HtmlTree("<p>&#55357;&#56832; &#xD800; &#1114112;</p>").root.children[0].text
    assert text == "😀 \ufffd &#1114112;"
    assert read("\ud800", {}) == "\ufffd"


@pytest.mark.parametrize(
    ("key", "page", "status", "said"),
    [
        ("key", "<p>a</p>", Status.OTHER_DIALECT, "the page is HTML, and this data_def reads JSON"),
        ("tag", "[1]", Status.OTHER_DIALECT, "the page is JSON"),
        ("tag", "Not found", Status.UNUSABLE_PAGE, "neither HTML nor JSON"),
        ("tag", None, Status.UNUSABLE_PAGE, "must be text"),
        ("key", '{"p": [1, 2', Status.BAD_JSON, "cut off"),
        ("tag", "<html lang=en><body><div>a</div><di", Status.CUT_OFF, "cut off"),
        ("tag", "<?xml?><feed><id>1</id>", Status.CUT_OFF, "cut off"),
        ("key", "[" * 10_000 + "]" * 10_000, Status.UNUSABLE_PAGE, "nested too deeply"),
        ("tag", "<p>" * 10_000 + "</p>" * 10_000, Status.UNUSABLE_PAGE, "nested more than"),
    ],
    ids=range(9),
)
def test_a_bad_page_costs_only_itself(compiled, key, page, status, said):
    definition = compiled([{key: "p"}])
    with pytest.raises(PageError, match=said) as caught:
        definition.extract(page)
    assert pickle.loads(pickle.dumps(caught.value)).status is status
    assert definition.extract({"p": "a"} if key == "key" else "<p>a</p>").rows == [["a"]]


def test_a_deep_page_within_the_limit(compiled):
    page = "<p>a" * MAX_NESTING + "</p>"
    assert compiled([{"tag": "p"}]).extract(page).rows == [["a"]]
    with pytest.raises(PageError, match="nested too deeply"):
        compiled([{"select": "inclusive text", "depth": MAX_NESTING}]).extract(page)


def test_a_cut_off_page_gives_its_rows_and_says_so(compiled):
    result = compiled([{"tag": "html"}, {"tag": "p"}]).extract("<html><p>a</p><p>b")
    assert result.rows == [["a"], ["b"]]
    assert [note.message for note in result.notes] == [
        "the page seems cut off, so rows may be missing"
    ]


def test_sorting_leaves_the_callers_data_alone(compiled):
    rules = [{"path": [-1], "childkeys": 0}, {"path": [5], "childkeys": 0}]
    page = [[[2], [1]]]
    result = compiled([ALL, ALL, {"key": 0}], data={"sort": rules}).extract(page)
    assert (result.rows, result.flags, page) == ([[1], [2]], 16, [[[2], [1]]])


@pytest.mark.parametrize(
    ("source", "template", "text", "wanted"),
    [
        ("a(?i)", "-", "aA", "--"),
        (r"\e[\e]", r"\e", "ee", r"\e"),
        (r"\w", "-", "aé", "-é"),
        (r"(?u)\w", "-", "aé", "--"),
        ("[[&&||(?i)]", "-", "[&|?I", "----I"),
        ("[]a]", "-", "]a", "--"),
        ("(a)", r"\g<1>\1\n", "a", "aa\n"),
        ("|a", "-", "a", "-a-"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_patterns_are_those_of_python_2(source, template, text, wanted):
    assert Pattern(source).replacer(template)(text) == wanted


@given(st.text(r"ab\[]^()?i*|-", max_size=8), st.text("ab", max_size=6))
@pytest.mark.filterwarnings("error")
def test_any_pattern_is_refused_or_loses_no_text(source, text):
    try:
        pattern = Pattern(source)
    except ValueError as error:
        assert str(error)
    else:
        assert pattern.sub(lambda match: match[0], text) == text


@given(
    st.lists(
        st.sampled_from(
            """<a> </a> <b> </b> <b/> <br> x &amp; \x91 <a>x</a> <b>&lt</b> <a+b="c"> <a+b=">"+c="">
            <script> </script>""".split()
        )
    ),
    st.sampled_from([(), ("b",)]),
)
def test_a_tidy_start_tag_is_read_like_any_other(pieces, autoclose):
    page = "".join(pieces).replace("+", " ").replace("<script>", "<script></script>")
    untidy = page.replace("<a", "<A").replace("<b", "<B").replace("<s", "<S")
    assert HtmlTree(page, autoclose).outline() == HtmlTree(untidy, autoclose).outline()


@pytest.mark.parametrize(
    ("page", "wanted"),
    [
        # Text runs on across comments and end tags that close nothing.
        ("<a>1<!-- c -->2</b>3</a>4</a>5", [("a", 1, "123", "45")]),
        # An end tag closes at most two elements, and only the outer one has a tail.
        ("<a><b>1</a>2</b>", [("a", 1, "", "2"), ("b", 2, "1", "")]),
        ("<a><b><c>1</a>2</b></c>", [("a", 1, "", ""), ("b", 2, "", "2"), ("c", 3, "1", "")]),
        # An end tag anywhere lets a tag have content, unless a stray "</" hides it.
        ("<a>1<!-- > </a> -->", [("a", 1, "1", "")]),
        ("<a>1</ </a>", [("a", 1, "", "1</")]),
        ("<a>1</a", [("a", 1, "1", "")]),
        ("<script>a<b>&lt;</SCRIPT >1", [("script", 1, "a<b>&lt;", "1")]),
        ("<style/>1</style>", [("style", 1, "", "1")]),
        ("<style>1<a>", [("style", 1, "", "1<a>")]),
        ("<title>1<a>2</a></title>", [("title", 1, "1", ""), ("a", 2, "2", "")]),
    ],
)
def test_how_odd_markup_nests(page, wanted):
    nodes = list(HtmlTree(page).root.walk())[1:]
    assert [(node.tag, node.level, node.text, node.tail) for node in nodes] == wanted
