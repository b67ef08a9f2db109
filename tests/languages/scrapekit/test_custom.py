import contextlib
import dataclasses
import pickle
from collections import UserDict
from types import MappingProxyType

import attrs
import pytest
import scrapy

from scrapekit_suite import DefinitionError, ExtractionError
from scrapekit_suite.scrapekit import Buffer, Engine, custom_rule

TESTED = "\nIfFailure end\nAssignConst yes ok\n:end"


def run(body, page="", **options):
    return Engine(**options).compile(f"@main\n{body}").run(page)


def test_a_rule_belongs_to_its_engine_and_ignores_case():
    assert run("yES" + TESTED, rules={"Yes": lambda context: True}) == {"ok": "yes"}
    assert run("No" + TESTED, rules={"No": lambda context: False}) == {}
    with pytest.raises(DefinitionError, match="unknown verb 'Yes'"):
        run("Yes")


def test_a_rule_replaces_a_built_in_one():
    rules = {"goto": lambda context: True, "Label": lambda context: False}
    assert run("Goto end" + TESTED, rules=rules) == {"ok": "yes"}
    assert run("Label" + TESTED, rules=rules) == {}


def test_parameters_flag_and_comments():
    seen = []

    class Note:
        needs = 1

        def __call__(self, context):
            seen.append((context.parameters, context.parameter(1), context.success))
            return True

    run("Note #a #comment\nNote a b", rules={"Note": Note()})
    assert seen == [(("#a",), None, False), (("a", "b"), "b", True)]


@pytest.mark.parametrize(
    ("line", "check", "text"),
    [
        ("Mine", None, "needs 1 parameter"),
        ("Mine x", lambda words: f"{words[0]} is no number", "x is no number"),
        ("Mine x", lambda words: False, "does not accept"),
        ("Mine x", lambda words: int(words[0]) > 0, "invalid literal"),
    ],
)
def test_refused_parameters_are_a_compile_error(line, check, text):
    mine = custom_rule(needs=1, check=check)(lambda context: True)
    with pytest.raises(DefinitionError, match=text) as caught:
        run(line, rules={"Mine": mine})
    assert caught.value.line == 2


async def waits(context):
    return True


@pytest.mark.parametrize(
    ("options", "error", "text"),
    [
        ({"rules": {"A": "my.rule"}}, TypeError, "'A' must be a function"),
        ({"rules": {"A": dict}}, TypeError, "register an instance"),
        ({"rules": {"A": waits}}, TypeError, "cannot be async"),
        ({"rules": {"A": custom_rule(needs=-1)(len)}}, TypeError, "needs=-1"),
        ({"rules": {"A": custom_rule(check=3)(len)}}, TypeError, "check"),
        ({"rules": {"two words": len}}, ValueError, "cannot be a verb"),
        ({"rules": {"a": len, "A": len}}, ValueError, "clash"),
        ({"classes": {"A": {}}}, TypeError, "'A' must be a class"),
    ],
)
def test_bad_registrations(options, error, text):
    with pytest.raises(error, match=text):
        Engine(**options)


def test_the_stack():
    def swap(context):
        assert context.peek() is context.pop()
        assert (context.pop(), context.peek()) == (None, None)
        context.push(Buffer("under"))
        context.push("[top]")
        return True

    body = "Swap\nPushBetween [ exclude ]\nPopInto a\nPopInto b\nPopInto c"
    assert run(body, "page", rules={"Swap": swap}) == {"a": "top", "b": "[top]", "c": "under"}


def test_buffers_search_and_rewind():
    buffer = Buffer("(a)[b" + " " * 2_000)
    assert buffer.between("(", ")", include_open=True, include_close=True).value == "(a)"
    assert buffer.between("(", ")") is None
    assert buffer.remainder.rstrip() == "[b"
    assert buffer.between("[", "]", to_end=True).value.rstrip() == "b"
    buffer.rewind()
    assert buffer.between("(", ")").value == "a"


def test_variables():
    def fill(context):
        assert context.get("unset") is None
        context.bind("list", [])
        assert context.create("NSMutableDictionary", "map")
        assert not context.save("lost", "map")
        return context.save(int(context.get("n")), "map", "n")

    result = run("AssignConst 4 n\nFill\nAssignConst v list", rules={"Fill": fill})
    assert result == {"n": "4", "list": ["v"], "map": {"n": 4}}


def test_jumps():
    rules = {"Leap": lambda context: context.jump(context.parameter(0))}
    assert run("Leap :on\nAssignConst v skipped\n:on" + TESTED, rules=rules) == {"ok": "yes"}
    assert run("Leap nowhere\nIfSuccess on\nAssignConst v x\n:on", rules=rules) == {"x": "v"}


def test_a_call_finishes_before_the_action_goes_on():
    def twice(context):
        assert not context.call("absent")
        return context.call("f") and context.save("between", "x") and context.call("f")

    body = "CreateVar NSMutableArray x\nTwice\n@f\nIfFailure end\nAssignConst v x\n:end"
    assert run(body, rules={"Twice": twice}) == {"x": ["v", "between", "v"]}


def test_a_rule_cannot_catch_its_way_past_a_limit():
    def stubborn(context):
        for _ in range(3):
            with contextlib.suppress(ExtractionError):
                context.call("spin")
        return True

    with pytest.raises(ExtractionError, match="more rules") as caught:
        run("Try\n@spin\n:a\nGoto a", rules={"Try": stubborn}, max_rules=10)
    assert caught.value.position.line == 5


def test_an_exception_is_a_run_error_on_the_innermost_line():
    rules = {"Outer": lambda context: context.call("f"), "Int": lambda c: int(c.peek().value)}
    with pytest.raises(ExtractionError) as caught:
        run("Outer\n@f\nInt", "twelve", rules=rules)
    error = caught.value
    assert error.reason == "<text>:4:1: the rule Int raised ValueError"
    assert "twelve" in str(error)
    assert isinstance(error.__cause__, ValueError)
    assert pickle.loads(pickle.dumps(error)).reason == error.reason


def test_pushing_something_else_is_an_error_on_that_line():
    with pytest.raises(ExtractionError, match="takes a Buffer or a str"):
        run("Bad\nPopInto x", rules={"Bad": lambda context: context.push(3)})


class ItemShop(scrapy.Item):
    name = scrapy.Field()
    tags = scrapy.Field()


@dataclasses.dataclass
class DataShop:
    name: str = dataclasses.field(init=False)
    tags: object = None


@attrs.define
class SlottedShop:
    name: str = attrs.field(init=False)
    tags: object = None


@attrs.define(slots=False)
class AttrsShop:
    name = attrs.field(init=False)
    tags = attrs.field(default=None)


class PlainShop:
    def __init__(self):
        self.name = self.tags = None

    def method(self):
        pass


STRICT = [ItemShop, DataShop, SlottedShop, AttrsShop, PlainShop]


@pytest.mark.parametrize("cls", [*STRICT, dict, UserDict])
def test_objects_are_filled_with_plain_values(cls):
    body = """CreateVar Shop shop
        AssignConst old shop name
        AssignConst Ada shop name
        CreateVar NSMutableArray tags
        AssignVar tags shop tags
        CreateVar Tag tag
        AssignVar tag shop tags
        AssignConst late tag text"""
    shop = run(body, classes={"Shop": cls})["shop"]
    assert type(shop) is cls
    name, tags = (
        shop[key] if hasattr(shop, "keys") else getattr(shop, key) for key in ItemShop.fields
    )
    assert (name, tags) == ("Ada", [{"text": "late"}])
    assert (type(tags), type(tags[0])) == (list, dict)


@pytest.mark.parametrize("field", ["absent", "method", "__doc__", "__class__"])
@pytest.mark.parametrize("cls", STRICT)
def test_saving_into_what_is_not_a_field_fails(cls, field):
    assert "ok" not in run(f"CreateVar S s\nAssignConst v s {field}" + TESTED, classes={"S": cls})


@pytest.mark.parametrize("cls", STRICT)
def test_an_object_that_contains_itself(cls):
    with pytest.raises(ExtractionError, match="contains itself"):
        run("CreateVar S s\nAssignVar s s tags", classes={"S": cls})


class Priced:
    _price = 0

    @property
    def price(self):
        return self._price

    @price.setter
    def price(self, text):
        self._price = int(text)

    unreadable = property(lambda self: self.absent, lambda self, value: None)


@pytest.mark.parametrize(
    ("save", "price", "saved"),
    [("12 s price", 12, True), ("many s price", 0, False), ("1 s unreadable", 0, False)],
)
def test_a_class_may_convert_or_refuse(save, price, saved):
    result = run(f"CreateVar S s\nAssignConst {save}" + TESTED, classes={"S": Priced})
    assert (result["s"].price, "ok" in result) == (price, saved)


def test_a_read_only_mapping_fails_the_save():
    classes = {"S": lambda: MappingProxyType({})}
    assert run("CreateVar S s\nAssignConst v s k" + TESTED, classes=classes) == {"s": {}}


def test_an_object_saved_into_with_no_property_is_replaced():
    assert run("CreateVar S s\nAssignConst v s", classes={"S": PlainShop}) == {"s": "v"}


@pytest.mark.parametrize("factory", [lambda required: {}, lambda: None])
def test_a_class_that_cannot_be_made_changes_nothing(factory):
    assert run("AssignConst v s\nCreateVar S s" + TESTED, classes={"S": factory}) == {"s": "v"}
