import pytest

from scrapekit_suite import DefinitionError, ExtractionError, Page
from scrapekit_suite.core.model import Skipped
from scrapekit_suite.core.source import Source
from scrapekit_suite.languages.scrapekit import Engine, compile_definition


def define(body, engine=None, **args):
    return compile_definition(Source.of(f"@main\n{body}", "dir/shops.sk"), args, engine)


def test_a_page_gives_one_item_even_with_no_variables():
    definition = define("Goto nowhere")
    assert definition.name == "shops"
    assert definition.extract("page") == [{}]
    assert [str(warning.position) for warning in definition.warnings] == ["dir/shops.sk:2:6"]


def test_each_gives_an_item_for_every_element():
    shop = object()
    body = """CreateVar NSMutableArray all
        AssignConst text all
        CreateVar NSMutableArray x
        AssignVar x all
        CreateVar Shop x
        AssignVar x all
        CreateVar Record x
        AssignConst v x k
        AssignVar x all
        AssignVar x all"""
    items = define(body, Engine(classes={"Shop": lambda: shop}), each="all").extract("")
    assert items == [{"value": "text"}, {"value": []}, shop, {"k": "v"}, {"k": "v"}]
    assert items[-1] is not items[-2]


def test_an_empty_array_gives_nothing():
    assert define("CreateVar NSMutableArray all", each="all").read(Page("")) == []


def test_a_page_that_leaves_the_variable_unset_is_skipped():
    definition = define("Goto end\nCreateVar NSMutableArray all\n:end", each="all")
    assert definition.read(Page("")) == [Skipped("the script did not set 'all'")]


def test_each_needs_an_array():
    with pytest.raises(ExtractionError, match="needs an array") as caught:
        define("Break\nPopIntoVar all", each="all").extract("", "http://example.com/")
    assert (caught.value.url, caught.value.position.line) == ("http://example.com/", 3)


def test_bad_arguments_come_with_suggestions():
    with pytest.raises(DefinitionError) as caught:
        define("CreateVar NSMutableArray shops", eahc="shops", zzz="1", each="shop")
    assert [problem.hint for problem in caught.value.problems] == [
        "did you mean 'each'?",
        "its only argument is each=VARIABLE",
        "did you mean 'shops'?",
    ]


def test_a_custom_rule_may_bind_any_variable():
    engine = Engine(rules={"Fill": lambda context: context.save([1, None], "all")})
    assert define("Fill", engine, each="all").extract("") == [{"value": 1}, {"value": None}]
    with pytest.raises(DefinitionError, match="never sets"):
        define("Pop", engine, each="all")
