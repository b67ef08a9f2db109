"""The machine against a naive interpreter that copies text and runs one rule at a time."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrapekit_suite import ExtractionError
from scrapekit_suite.languages.scrapekit import buffers
from scrapekit_suite.scrapekit import ConsoleDebugger, Engine

MAX_DEPTH = 4
KINDS = {
    "NSString": lambda: ("text", ""),
    "NSArray": lambda: ("fixed", []),
    "NSDictionary": lambda: ("fixed", {}),
    "NSMutableArray": lambda: ("array", []),
    "NSMutableDictionary": lambda: ("dictionary", {}),
    "Thing": lambda: ("record", {}),
}


class Silent(ConsoleDebugger):
    def write(self, line):
        pass


class LimitError(Exception):
    pass


class Naive:
    def __init__(self, functions, page, max_rules):
        self.functions, self.left = functions, max_rules
        self.stack, self.pool, self.flag = [[page, 0]], {}, False

    def call(self, name, depth):
        rules, at = self.functions[name], 0
        while at < len(rules):
            verb, *words = rules[at]
            self.left -= 1
            calls = verb == "Invoke" and words[0] in self.functions
            if self.left < 0 or (calls and depth == MAX_DEPTH):
                raise LimitError(at + 2 + (len(self.functions["main"]) + 1) * (name != "main"))
            at += 1
            if calls:
                self.call(words[0], depth + 1)
                self.flag = True
            elif verb in ("Goto", "IfSuccess" if self.flag else "IfFailure"):
                self.flag = ("Label", *words) in rules
                at = rules.index(("Label", *words)) if self.flag else at
            else:
                self.flag = self.run(verb, words)

    def run(self, verb, words):
        match verb:
            case "PushBetween":
                return bool(self.stack) and self.search(*words)
            case "Pop":
                return bool(self.stack and self.stack.pop())
            case "PopIntoVar":
                return self.save(("text", self.stack.pop()[0] if self.stack else ""), *words)
            case "AssignConst":
                return self.save(("text", words[0]), *words[1:])
            case "AssignVar":
                return words[0] in self.pool and self.save(self.pool[words[0]], *words[1:])
            case "CreateVar":
                self.pool[words[1]] = KINDS[words[0]]()
        return verb != "Invoke"

    def search(self, opening, mode1, closing, mode2, last):
        text, cursor = self.stack[-1]
        if opening not in text[cursor:]:
            return False
        start = text.index(opening, cursor)
        inside = start + len(opening)
        if closing and closing in text[inside:]:
            end = text.index(closing, inside) + len(closing) * (mode2 == "include")
        elif last == "includeToEOF":
            end = len(text)
        else:
            return False
        self.stack[-1][1] = end
        self.stack.append([text[start if mode1 == "include" else inside : end], 0])
        return True

    def save(self, value, name, key=None):
        kind, held = self.pool.get(name, ("nothing", None))
        match kind, key:
            case "array", _:
                held.append(value)
            case ("dictionary", None) | ("text" | "fixed", str()):
                return False
            case ("nothing", _) | (_, None):
                self.pool[name] = value
            case "record", _ if key in held and held[key][0] == "array":
                held[key][1].append(value)
            case _:
                held[key] = value
        return True


def plain(value):
    _, held = value
    if isinstance(held, dict):
        return {key: plain(part) for key, part in held.items()}
    return [plain(part) for part in held] if isinstance(held, list) else held


def expected(functions, page, max_rules):
    naive = Naive(functions, page, max_rules)
    try:
        naive.call("main", 0)
        return [(name, plain(value)) for name, value in naive.pool.items()]
    except LimitError as error:
        return error.args[0]
    except RecursionError:
        return "contains itself"


def outcome(functions, page, max_rules, debugger):
    lines = []
    for name, rules in functions.items():
        lines += [f"@{name}", *(" ".join(f'"{word}"' for word in rule) for rule in rules)]
    engine = Engine(max_rules=max_rules, max_depth=MAX_DEPTH, debugger=debugger)
    try:
        return list(engine.compile("\n".join(lines)).run(page).items())
    except ExtractionError as error:
        return "contains itself" if "contains itself" in error.message else error.position.line


def rule(*choices):
    return st.tuples(*(st.sampled_from(choice) for choice in choices))


DELIMITERS, MODES = ["", "a", "b", "ab"], ["include", "exclude"]
searches = rule(["PushBetween"], DELIMITERS, MODES, DELIMITERS, MODES, ["includeToEOF", "no"])
pops = rule(["PopIntoVar"], "xy") | rule(["PopIntoVar"], "xy", "k")
jumps = rule(["Goto", "IfSuccess", "IfFailure"], "pq")
rules = st.one_of(
    searches,
    pops,
    jumps,
    rule(["Label"], "pq"),
    rule(["Pop", "Break"]),
    rule(["Invoke"], ["main", "f", "f", "absent"]),
    rule(["CreateVar"], list(KINDS), "xy"),
    rule(["AssignConst", "AssignVar"], "xy", "xy"),
    rule(["AssignConst", "AssignVar"], "xy", "xy", "k"),
)
# The runs of rules that get folded together are too rare to leave to chance.
runs = st.one_of(
    st.tuples(rules),
    st.tuples(rules, rules),
    st.tuples(searches, pops),
    st.tuples(searches, jumps, pops),
)
bodies = st.lists(runs, min_size=2, max_size=8).map(lambda runs: [r for run in runs for r in run])


@settings(max_examples=400)
@given(bodies, bodies, st.text("abc", max_size=20), st.integers(1, 80))
def test_plain_and_traced_runs_match_the_naive_one(main, other, page, max_rules):
    functions = {"main": main, "f": other}
    wanted = expected(functions, page, max_rules)
    with pytest.MonkeyPatch.context() as patch:
        # Else only long pages would exercise the memory of failed searches.
        patch.setattr(buffers, "_WORTH_REMEMBERING", 0)
        assert outcome(functions, page, max_rules, None) == wanted
        assert outcome(functions, page, max_rules, Silent()) == wanted


def test_every_limit_stops_a_folded_loop_on_the_right_line():
    main = [
        ("CreateVar", "NSMutableArray", "x"),
        ("Label", "p"),
        ("PushBetween", "a", "exclude", "b", "exclude", "no"),
        ("IfFailure", "q"),
        ("PopIntoVar", "x"),
        ("Invoke", "f"),
        ("Goto", "p"),
        ("Label", "q"),
    ]
    functions = {"main": main, "f": [("Break",)] * 20}
    for max_rules in range(1, 60):
        wanted = expected(functions, "a1ba2b", max_rules)
        assert outcome(functions, "a1ba2b", max_rules, None) == wanted
    assert wanted == [("x", ["1", "2"])]


@pytest.mark.parametrize(
    ("kind", "without_property", "with_property"),
    [
        (None, (True, "v"), (True, "v")),
        ("NSString", (True, "v"), (False, "")),
        ("NSMutableString", (True, "v"), (False, "")),
        ("NSArray", (True, "v"), (False, [])),
        ("NSDictionary", (True, "v"), (False, {})),
        ("NSMutableArray", (True, ["v"]), (True, ["v"])),
        ("NSMutableDictionary", (False, {}), (True, {"k": "v"})),
        ("Thing", (True, "v"), (True, {"k": "v"})),
    ],
)
@pytest.mark.parametrize("save", ["PopIntoVar", "AssignConst v", "AssignVar source"])
def test_the_save_table(save, kind, without_property, with_property):
    # Through a second variable, since the kind must travel with the value.
    create = f"CreateVar {kind} first\nAssignVar first x" if kind else ""
    for target, wanted in ("x", without_property), ("x k", with_property):
        script = f"""@main
            AssignConst v source
            {create}
            {save} {target}
            IfFailure end
            AssignConst yes saved
            :end"""
        result = Engine().compile(script).run("v")
        assert ("saved" in result, result["x"]) == wanted
        assert type(result["x"]) is type(wanted[1])


def test_a_fixed_array_in_a_record_is_replaced_and_never_filled():
    script = "@main\nCreateVar R r\nCreateVar NSArray a\nAssignVar a r k\nAssignConst v r k"
    assert Engine().compile(script).run("") == {"r": {"k": "v"}, "a": []}


def test_an_empty_property_is_a_property():
    assert Engine().compile('@main\nCreateVar R r\nAssignConst v r ""').run("") == {"r": {"": "v"}}


def test_a_label_spelt_with_a_colon_wins():
    script = "@main\nGoto :a\n:a\nAssignConst v skipped\n::a"
    assert Engine().compile(script).run("") == {}


def test_runs_share_nothing():
    script = Engine().compile("@main\nIfSuccess end\nCreateVar NSMutableArray x\nPopInto x\n:end")
    assert [script.run("a"), script.run("b")] == [{"x": ["a"]}, {"x": ["b"]}]


def test_bytes_are_refused():
    with pytest.raises(TypeError, match="decoded to str"):
        Engine().compile("@main").run(b"")
