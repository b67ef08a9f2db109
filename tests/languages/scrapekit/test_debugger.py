import io
from dataclasses import dataclass

import pytest

from scrapekit_suite import ExtractionError
from scrapekit_suite.scrapekit import Buffer, ConsoleDebugger, Engine, PausingDebugger

TITLE = "@main\nInvoke title\n@title\nPushBetween <h1> exclude </h1> exclude\nPopIntoVar name"
TITLE_TRACE = """\
 > 0 <h1>Tides</h1>
main[Invoke] ---------------------------------------------------
main[Invoke] Invoking "title"
   > 0 <h1>Tides</h1>
  title[PushBetween] ---------------------------------------------------
  title[PushBetween] Looking between "<h1>" and "</h1>" in "<h1>Tides</h1>"
  title[PushBetween] Pushing "Tides" onto text stack
  title[PushBetween] Success=YES
  title[PopIntoVar] ---------------------------------------------------
  title[PopIntoVar] Popping "Tides" into name
  title[PopIntoVar] Success=YES
main[Invoke] Success=YES
[variables] {"name": "Tides"}
"""


class Collector(ConsoleDebugger):
    def __init__(self):
        self.lines = []

    def write(self, line):
        self.lines.append(line)


def trace(body, page="", **options):
    debugger = Collector()
    Engine(debugger=debugger, **options).compile(f"@main\n{body}").run(page)
    return [line for line in debugger.lines if not line.endswith("-" * 51)]


def test_the_trace_goes_to_standard_error(capsys):
    Engine(debugger=ConsoleDebugger()).compile(TITLE).run("<h1>Tides</h1>")
    assert capsys.readouterr() == ("", TITLE_TRACE)


@pytest.mark.parametrize(
    ("before", "rule", "messages", "success"),
    [
        ("", "pop", ['Popping "a(b)c"'], "YES"),
        ("Pop", "Pop", ['Popping "(null)"'], "NO"),
        ("PushBetween ( exclude )\nPop", "PopInto x k", ['Popping ")c" into x.k'], "YES"),
        (
            "Pop",
            "PushBetween a exclude b",
            [
                'Looking between "a" and "b" in "(null)"',
                'Unable to find anything between "a" and "b"',
            ],
            "NO",
        ),
        ("", "AssignConst v x", ['Setting "v" into x'], "YES"),
        ("AssignConst v x", "AssignVar x x k", ['Assigning from x("v") to x.k'], "NO"),
        (
            "CreateVar R x\nAssignConst é x k",
            "AssignVar x y",
            ['Assigning from x("{"k": "é"}") to y'],
            "YES",
        ),
        ("", "AssignVar x y", ['Assigning from x("(null)") to y', 'Empty value for "x"'], "NO"),
        ("", "CreateVar R x", ['Creating variable of type "R" and assigning to x'], "YES"),
        (
            "",
            "CreateVar Bad x",
            [
                'Creating variable of type "Bad" and assigning to x',
                'Unable to instantiate class "Bad"',
            ],
            "NO",
        ),
        ("", "Goto a", ['Jumping to "a"'], "NO"),
        ("", "IfSuccess a", ["Evaluating last success (lastSuccess=NO)"], "YES"),
        ("Break", "IfFailure a", ["Evaluating last failure (lastSuccess=YES)"], "YES"),
        ("", "Call f", ['Invoking "f"', 'Unable to find function "f"'], "NO"),
        ("", "Break", [], "YES"),
    ],
)
def test_messages(before, rule, messages, success):
    lines = trace(f"{before}\n{rule}", "a(b)c", classes={"Bad": len})
    wanted = [f"main[{rule.split()[0]}] {text}" for text in [*messages, f"Success={success}"]]
    assert lines[-1 - len(wanted) : -1] == wanted


def test_a_label_shows_its_name_and_runs_after_a_jump():
    assert trace("Goto a\n:a\nLabel b")[2:-1] == [
        "main[Goto] Success=YES",
        "main[a] Success=YES",
        "main[b] Success=YES",
    ]


def test_a_custom_rule_speaks_and_calls():
    def mine(context):
        context.call("f")
        context.message("back")
        return False

    assert trace("PushBetween ( exclude )\nMine\n@f\nBreak", "(a)b", rules={"Mine": mine})[4:] == [
        "   > 0 a",
        "   > 1 )b",
        "  f[Break] Success=YES",
        "main[Mine] back",
        "main[Mine] Success=NO",
        "[variables] {}",
    ]


def test_previews():
    assert Buffer("a\r\nb").preview == "a  b"
    assert Buffer("x" * 79).preview == "x" * 79
    assert Buffer("a" * 40 + "b" * 39 + "\n").preview == "a" * 30 + "..." + "b" * 29 + " "


def test_objects_are_shown_as_json():
    @dataclass
    class Shop:
        name: str = ""

    lines = trace("CreateVar Shop s\nAssignConst Ada s name", classes={"Shop": Shop})
    assert lines[-1] == '[variables] {"s": {"name": "Ada"}}'


def test_a_value_that_contains_itself_for_a_while_can_be_traced():
    lines = trace("CreateVar R a\nAssignVar a a k\nAssignVar a b\nAssignConst v a k")
    assert any("contains itself" in line for line in lines)
    assert lines[-1] == '[variables] {"a": {"k": "v"}, "b": {"k": "v"}}'


def test_the_indent_starts_afresh_after_a_run_error():
    debugger = Collector()
    engine = Engine(debugger=debugger, max_depth=3)
    with pytest.raises(ExtractionError):
        engine.compile("@main\nCall main").run("")
    debugger.lines.clear()
    engine.compile(TITLE).run("<h1>Tides</h1>")
    assert debugger.lines == TITLE_TRACE.splitlines()


def test_any_object_with_the_four_methods_is_a_debugger():
    events = []

    class Watcher:
        def entering_function(self, function, stack):
            events.append(("enter", function.name, stack.depth))

        def exiting_function(self, function, stack):
            events.append(("exit", function.name, dict(stack.variables)))

        def executing_rule(self, rule, stack):
            events.append((rule.function.name, rule.verb, rule.line, stack[0].value, len(stack)))

        def output_message(self, rule, text):
            if rule is None:
                events.append(text)

    Engine(debugger=Watcher()).compile(TITLE).run("<h1>T</h1>")
    assert events == [
        ("enter", "main", 0),
        ("main", "Invoke", 2, "<h1>T</h1>", 1),
        ("enter", "title", 1),
        ("title", "PushBetween", 4, "<h1>T</h1>", 1),
        ("title", "PopIntoVar", 5, "T", 2),
        ("exit", "title", {"name": "T"}),
        ("exit", "main", {"name": "T"}),
        '[variables] {"name": "T"}',
    ]


@pytest.mark.parametrize(
    ("debugger", "pauses"), [(None, False), (ConsoleDebugger(), False), (PausingDebugger(), True)]
)
def test_break_pauses_only_when_asked(debugger, pauses, monkeypatch, capsys):
    keyboard = io.StringIO("\n")
    monkeypatch.setattr("sys.stdin", keyboard)
    Engine(debugger=debugger).compile("@main\nAssignConst v x\nBreak").run("page")
    assert keyboard.tell() == pauses
    assert ("Break at <text>:3:1\n > 0 page\nx = v\n" in capsys.readouterr().err) == pauses
