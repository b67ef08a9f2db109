import json
import subprocess
import sys

import orjson
import pytest

from scrapekit_suite import ExtractionError
from scrapekit_suite.languages.scrapekit import machine
from scrapekit_suite.scrapekit import Engine

# Wraps the array `inner` in a new one for each "(" of the page.
NESTING = """@main
CreateVar NSMutableArray inner
:again
PushBetween ( exclude ) include
IfFailure end
Pop
CreateVar NSMutableArray outer
{saves}
CreateVar NSString inner
AssignVar outer inner
Goto again
:end
"""
RECURSION = "@main\nPushBetween ( exclude )\nIfFailure end\nPopIntoVar last\n{verb} main\n:end"


def failure(script, page="", **options):
    with pytest.raises(ExtractionError) as caught:
        Engine(**options).compile(script).run(page, "http://example.com/")
    return caught.value


def test_an_endless_loop_stops_with_the_same_reason_on_every_page():
    short, long = (failure("@main\n:a\nGoto a", page) for page in ("", "x" * 100))
    assert "SCRAPEKIT_MAX_RULES" in short.message
    assert (short.position.line, short.url) == (2, "http://example.com/")
    assert short.reason == long.reason


def test_the_default_limit_on_rules_grows_with_the_page():
    turns = []
    script = "@main\n:a\nTurn\n" + "Break\n" * 97 + "Goto a"
    failure(script, "x" * 500, rules={"Turn": turns.append})
    assert len(turns) * 100 == 1_000_000 + 10 * 500


def test_exactly_the_limit_on_rules_is_allowed():
    script = "@main\nAssignConst a b\n:x\nBreak"
    assert Engine(max_rules=3).compile(script).run("") == {"b": "a"}
    assert failure(script, max_rules=2).position.line == 4


@pytest.mark.parametrize("verb", ["Invoke", "Again"])
def test_ten_thousand_calls_fit_and_one_more_does_not(verb):
    rules = {"Again": lambda context: context.call(context.parameter(0))}
    script = RECURSION.format(verb=verb)
    assert Engine(rules=rules).compile(script).run("(x)" * 10_000) == {"last": "x"}
    error = failure(script, "(x)" * 10_001, rules=rules)
    assert "SCRAPEKIT_MAX_DEPTH" in error.message
    assert error.position.line == 5


@pytest.mark.parametrize("verb", ["Invoke", "Again"])
def test_calls_do_not_depend_on_the_recursion_limit(verb):
    program = f"""
import sys
from scrapekit_suite.scrapekit import Engine
engine = Engine(rules={{"Again": lambda context: context.call("main")}})
script = engine.compile({RECURSION.format(verb=verb)!r})
sys.setrecursionlimit(150)
print(script.run("(x)" * 10_000), sys.getrecursionlimit())
"""
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert output.strip() == "{'last': 'x'} 150"


def test_calls_that_have_returned_do_not_count():
    engine = Engine(max_depth=1, rules={"F": lambda context: context.call("f")})
    script = "@main\nCreateVar NSMutableArray x\nCall f\nF\nCall f\nF\n@f\nAssignConst v x"
    assert engine.compile(script).run("") == {"x": ["v"] * 4}


@pytest.mark.parametrize("limit", [{"max_rules": 0}, {"max_rules": "9"}, {"max_depth": -1}])
def test_a_bad_limit_is_refused(limit):
    with pytest.raises(ValueError, match="whole number"):
        Engine(**limit)


@pytest.mark.parametrize("kind", ["NSMutableArray", "NSMutableDictionary", "Record"])
def test_a_value_that_contains_itself(kind):
    error = failure(f"@main\nCreateVar {kind} a\nCreateVar R b\nAssignVar a b k\nAssignVar b a k")
    assert error.message == "variable 'a' holds a value that contains itself"
    assert error.position.line == 5


def test_a_loop_that_is_undone_or_dropped_is_no_error():
    script = "@main\nCreateVar R a\nAssignVar a a k\nAssignConst v a k"
    assert Engine().compile(script).run("") == {"a": {"k": "v"}}


def test_the_deepest_result_can_be_written_as_json():
    script = NESTING.format(saves="AssignVar inner outer")
    result = Engine().compile(script).run("()" * 199)
    assert json.loads(orjson.dumps(result)) == result
    for levels in 200, 20_000:
        assert "more than 200 levels" in failure(script, "()" * levels).message


def test_depth_counts_through_a_value_that_was_already_measured():
    script = NESTING.format(saves="AssignVar inner outer") + "CreateVar R r\nAssignVar inner r k"
    assert failure(script, "()" * 199).message.startswith("variable 'r' is nested")


def test_a_value_that_doubles_at_each_level():
    script = NESTING.format(saves="AssignVar inner outer\nAssignVar inner outer")
    assert Engine().compile(script).run("()()")["outer"] == [[[], []], [[], []]]
    assert "too large" in failure(script, "()" * 150).message


def test_one_long_text_saved_many_times():
    script = "@main\nPopIntoVar page\nCreateVar NSMutableArray x\n" + "AssignVar page x\n" * 700
    assert "too large" in failure(script, "x" * 100_000).message


def test_saving_every_one_of_many_nested_buffers(monkeypatch):
    monkeypatch.setattr(machine, "BASE_RECOPIED", 0)
    script = """@main
        PushBetween , exclude "" exclude includeToEOF
        IfFailure end
        Invoke main
        PopIntoVar rest
        :end"""
    assert Engine().compile(script).run("," * 100) == {"rest": "," * 99}
    assert failure(script, "," * 1_000).position.line == 5


class Metered(str):
    """A page that counts the characters which searches pass over."""

    read = 0

    def find(self, needle, start, end):
        found = super().find(needle, start, end)
        self.read += (end if found < 0 else found) - start
        return found


@pytest.mark.parametrize("absent", ["<x> exclude </x>", "<b> exclude </x>"])
@pytest.mark.parametrize(
    "advance", ["</b> exclude\nIfFailure end\nPop", '"" exclude includeToEOF\nIfFailure end']
)
def test_a_failing_search_in_a_loop_does_not_read_the_page_on_every_turn(absent, advance):
    script = f"@main\n:a\nPushBetween {absent}\nPushBetween <b> exclude {advance}\nGoto a\n:end"
    page = Metered("<b>x</b>" * 5_000)
    Engine().compile(script).run(page)
    assert 0 < page.read < 3 * len(page)
