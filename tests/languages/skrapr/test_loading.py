import json
import subprocess
import sys
from dataclasses import dataclass
from datetime import datetime
from types import SimpleNamespace

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapekit_suite import DefinitionError
from scrapekit_suite.core.flow import FlowSettings
from scrapekit_suite.core.source import Source
from scrapekit_suite.languages.skrapr import compile_definition
from scrapekit_suite.languages.skrapr.engine import BUILT_IN_TASKS
from scrapekit_suite.languages.skrapr.properties import properties_of
from scrapekit_suite.languages.skrapr.urls import compile_pattern
from scrapekit_suite.skrapr import Engine, Schedule, Task, json_schema, schedules_of
from tests.languages.skrapr.writing import WHERE, click, each, each_link, rule, scrape, task
from tests.support import ROOT, read_lines

HOME = task("Navigate", url="http://example.com/")


def first_task(definition):
    return definition.flow.program.startup[0].task(None)


def test_a_file_as_people_write_it(loaded):
    text = (
        "\ufeff// note\r\n{STARTUP: [{Name: 'navigate', /* x */ URL: 'http://example.com//a',\r\n"
        '\tFORCE: "True", millisecondsTimeout: "250", referrer: null,},], name: "\\ud83d\\ude00"}'
    )
    definition = loaded(text)
    navigate = first_task(definition)
    assert (navigate.url, navigate.force) == ("http://example.com//a", True)
    assert (navigate.milliseconds_timeout, navigate.referrer) == (250, None)
    assert (definition.flow.program.name, definition.warnings) == ("😀", ())


def test_every_problem_is_placed(problems):
    found = problems("""{
      startup: [{name: "Navigat"}, {name: "Navigate", force: 3}],
      rules: [{type: "UrlPattern", urlPattern: "(", tasks: [
        {name: "Scrape", gather: {a: 1, b: " ", c: null}},
      ]}],
    }""")
    assert [(p.position.line, p.position.column, p.message.split(":")[0]) for p in found] == [
        (2, 24, "startup[0].name"),
        (2, 36, "startup[1]"),
        (2, 62, "startup[1].force"),
        (3, 48, "rules[0].urlPattern"),
        (4, 38, "rules[0].tasks[0].gather.a"),
        (4, 44, "rules[0].tasks[0].gather.b"),
        (4, 52, "rules[0].tasks[0].gather.c"),
    ]
    assert found[0].hint == "did you mean 'Navigate'?"


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ("Navigate", "expected a task"),
        ({"url": "/"}, "has no name"),
        (task("Nope", disabled=True), "unknown task"),
        (task("Navigate", url=" "), "must not be blank"),
        (task("Navigate", url=5), "expected text"),
        (task("Navigate", url="/", force="{{x}}"), "expected true or false"),
        (task("GoBack", stepsBack=1.5), "whole number"),
        (task("GoBack", stepsBack=True), "expected a number"),
        (task("GoBack", stepsBack=-1), "0 or more"),
        (task("Delay", minDelay=2, maxDelay="1"), "more than maxDelay"),
        (task("Scrape"), "gather or script"),
        (task("Scrape", script="1", schema={"type": "nope"}), "not a JSON Schema"),
        (task("Scrape", script="1", schema={"items": {"$ref": "http://127.0.0.1/s"}}), "$ref"),
        (task("EnsureCondition", condition=" "), "condition is missing"),
        (task("InjectScriptElement"), "scriptUrl or contents"),
        (task("Eval"), "script is missing"),
        (click("a", button="side"), "one of left"),
        (task("HumanType", input=""), "nothing to type"),
        (task("HighlightRect", color={"r": "red"}), "expected a number"),
        (task("SubFlow", tasks={}), "a list of tasks"),
        (each("a", task("{{kind}}")), "cannot hold a token"),
        (each("a", task("Navigate", url="{{#each x}}{{/each}}")), "unknown block"),
        (each("a", task("Navigate", url="{{upper x}}")), "unknown helper"),
        (each("a", task("Scrape", condition="{{x}}")), "gather or script"),
        (each("a", task("HumanType", input="{{x}}{Entr}")), "unknown key"),
        (each("a", task("HumanType", input="{{#unless x}}{{{/unless}}")), "not closed"),
    ],
)
def test_a_bad_task(bad, message, problems):
    (problem,) = problems({"startup": [bad]})
    assert problem.message.startswith("startup[0]")
    assert message in problem.message


@pytest.mark.parametrize(
    ("text", "message", "line"),
    [
        ('{"startup": null}', "startup is missing", 1),
        ('{startup: [],\n name: "a\n"}', "line ends too early", 2),
        ("{startup: [\n{} {}]}", "unexpected character", 2),
        ('{"startup": [], "x": ' + "[" * 100 + "]" * 100 + "}", "nested", 1),
        ("{startup: " + "[" * 5000, "nested", 1),
        ("{startup: [], name: '" + "x" * 300_000 + "'}", "strict JSON", 1),
        ('{"startup": [],\n"rules": [{"type": "Xpath", "urlPattern": "."}]}', "UrlPattern", 2),
        ('{"startup": [],\n"schedules": [{"type": "cron"}]}', "expression is missing", 2),
        ('{"startup": [],\n"schedule": [{"expression": "61 * * * *"}]}', "cron minute", 2),
    ],
    ids=range(9),
)
def test_a_bad_file(text, message, line, problems):
    (problem,) = problems(text)
    assert (message in problem.message, problem.position.line) == (True, line)


def test_json5_may_be_nested_up_to_its_limit(loaded):
    text = "{startup: [" + "{name: 'SubFlow', tasks: [" * 14 + "],}," * 14 + "]}"
    assert loaded(text).flow.program.startup[0].inner


def test_a_disabled_task_needs_only_its_name(loaded):
    definition = loaded({"startup": [task("Navigate", disabled="true", url=5, other=1)]})
    assert (definition.flow.program.startup, definition.warnings) == ((), ())


def test_likely_mistakes_are_warnings(loaded):
    tasks = [
        task("Navigate", url="file:///x", forse=True),
        click("li:eq(0)"),
        click("a:first-child[title=':last']"),
        each("a", task("Navigate", url="{{$hraf}}{{../x}}")),
        task("Scrape", script="1", resources=[]),
    ]
    definition = {"startup": tasks, "resourceRules": [], "schedules": [{"type": "daily"}]}
    places = [each.message.split(":")[0] for each in loaded(definition).warnings]
    assert places == [
        "startup[0].url",
        "startup[0].forse",
        "startup[1].selector",
        "startup[3].taskTemplates[0].url",
        "startup[3].taskTemplates[0].url",
        "startup[4].resources",
        "resourceRules",
        "schedules[0]",
    ]


@pytest.mark.parametrize(
    "text",
    [
        '{"startup": [{"name": "HumanType", "input":\n"{hunter2}"}]}',
        '{"startup": [{"name": "HumanType",\n"text": "hunter2", "selector": 1}]}',
        '{"startup": [{"name": "Nope"}, {"name": "HumanType", "input": "hunter2"}]}',
        '{"startup": [{"name": "HumanType", "input": "hunter2" "x"}]}',
    ],
)
def test_typed_text_is_in_no_problem(text, problems):
    assert "hunter2" not in "".join(problem.render() for problem in problems(text))


def test_scope_is_what_the_file_spells_out(loaded):
    templates = [
        task("Navigate", url=url)
        for url in ("https://c.example/{{id}}", "https://d.{{x}}/", "https://e.example{{href}}")
    ]
    definition = loaded(
        {
            "startup": [HOME, task("Navigate", url="/next")],
            "rules": [
                rule(".", task("Navigate", url="http://b.example:81/"), each("a", *templates))
            ],
        }
    )
    assert [visit.url for visit in definition.starts()] == ["http://example.com/"]
    assert definition.hosts == ("b.example:81", "c.example", "example.com")


def test_it_takes_no_argument(problems):
    (problem,) = problems({"startup": [HOME]}, args={"urls": "x"})
    assert problem.hint == "did you mean 'url'?"


def test_static_refuses_tasks_that_need_a_live_page(loaded):
    static = SimpleNamespace(settings=FlowSettings(render="static"))
    quiet = [HOME, each_link("a", task("EnsureJQuery"), WHERE), click("a", disabled=True)]
    assert loaded({"startup": quiet}).flow.open(static)
    with pytest.raises(DefinitionError, match=r"taskTemplates\[1\]: ClickDomElement needs a live"):
        loaded({"startup": [HOME, each_link("a", click("b"))]}).flow.open(static)


def test_schedules(loaded):
    definition = {
        "startup": [],
        "schedule": [{"type": "CRON", "cronExpression": "5 * * * *"}],
        "schedules": [{"type": "cron", "expression": "0 1-5/2,23 13 jan-mar fri-sun"}],
    }
    hourly, odd = schedules_of(loaded(definition))
    assert hourly.matches(datetime(2024, 6, 1, 7, 5))
    assert not hourly.matches(datetime(2024, 6, 1, 7, 6))
    assert (odd.hours, odd.months, odd.weekdays) == ({1, 3, 5, 23}, {1, 2, 3}, {5, 6, 0})
    assert [day for day in range(8, 16) if odd.matches(datetime(2024, 2, day, 1))] == [
        9,
        10,
        11,
        13,
    ]


@pytest.mark.parametrize("text", ["0 0 L * *", "0 0 * * 5#2", "0 0 * * * *", "60 * * * *"])
def test_only_what_a_crontab_can_hold_is_a_schedule(text):
    with pytest.raises(ValueError, match="cron"):
        Schedule.parse(text)


@given(st.lists(st.text("0159*/,-janmo", min_size=1, max_size=4) | st.just("*"), max_size=6))
def test_any_cron_text_parses_or_is_refused(fields):
    try:
        schedule = Schedule.parse(" ".join(fields))
    except ValueError as error:
        assert "cron" in str(error)
    else:
        assert schedule.minutes and schedule.minutes <= set(range(60))


@pytest.mark.parametrize(
    ("pattern", "text"),
    [(r"(?<=a)(?<n>B)(?<!c)\k<n>", "abb"), (r"^[(?<n>]+\z", "(?<n>"), (r"\(?<n>", "<n>")],
)
def test_patterns_are_read_as_dot_net(pattern, text):
    assert compile_pattern(pattern).search(text)


@pytest.mark.parametrize(
    ("name", "given", "bounds"),
    [
        ("Delay", {}, (5, 10)),
        ("Delay", {"maxDelay": 100}, (0.1, 0.1)),
        ("Delay", {"minDelay": 12000}, (12, 12)),
        ("HumanDelay", {"minDelay": 12000}, (12, 30)),
    ],
)
def test_the_bounds_of_a_delay(name, given, bounds, loaded):
    delay = first_task(loaded({"startup": [task(name, **given)]}))
    assert all(bounds[0] <= delay.seconds() <= bounds[1] for _ in range(50))


NAMES = [n for kind in BUILT_IN_TASKS.values() for p in properties_of(kind) for n in p.names]
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text("{}#/if x$.1", max_size=12),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.builds(
            lambda name, more: {"name": name, **more},
            st.sampled_from(list(BUILT_IN_TASKS)),
            st.dictionaries(st.sampled_from(NAMES), inner, max_size=4),
        )
    ),
    max_leaves=8,
)


@given(VALUES, VALUES)
def test_any_data_loads_or_is_refused(plain, templated):
    text = json.dumps({"startup": [plain, each("a", templated)], "rules": [plain]})
    with pytest.raises(DefinitionError) as caught:
        compile_definition(Source.of(text), {})
    assert all(problem.hint for problem in caught.value.problems)


def test_the_json_schema_follows_the_tasks():
    jsonschema.Draft7Validator.check_schema(json_schema())
    is_valid = jsonschema.Draft7Validator(json_schema()).is_valid
    for case in read_lines(ROOT / "tests/cases/skrapr.jsonl"):
        assert case["name"] == "file-syntax" or is_valid(json.loads(case["definition"]))
    assert is_valid({"startup": [task("navigate", disabled=True), task("Eval", expression="1")]})
    for bad in (task("Nope"), task("Navigate"), each("a", scrape(a=1)), click("a", button="x")):
        assert not is_valid({"startup": [bad]})


def test_the_manual_names_every_task_and_property():
    lines = (ROOT / "docs/reference/skrapr.md").read_text().splitlines()
    for name, kind in BUILT_IN_TASKS.items():
        (row,) = [
            line for line in lines if line.count("|") == 4 and f"`{name}`" in line.split("|")[1]
        ]
        own = properties_of(kind)[len(properties_of(Task)) :]
        assert [each.names[0] for each in own if f"`{each.names[0]}`" not in row] in (
            [],
            ["isNavigation"],
        ), name


def test_strict_json_needs_no_heavy_import(write):
    path = write("a.json", json.dumps({"startup": [HOME, WHERE]}))
    code = (
        f"import sys, scrapekit_suite; scrapekit_suite.load({str(path)!r});"
        "print({'json5', 'jsonschema', 'playwright', 'scrapy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@dataclass(frozen=True)
class Good(Task):
    times: int

    async def run(self, context): ...


@dataclass(frozen=True)
class Unreadable(Good):
    options: dict


class Undecorated(Good):
    more: int


@pytest.mark.parametrize(
    ("tasks", "error"),
    [
        ({"scrape": Good}, ValueError),
        ({"A": Good, "a": Good}, ValueError),
        ({"a b": Good}, ValueError),
        ({"A": print}, TypeError),
        ({"A": Task}, TypeError),
        ({"A": Unreadable}, TypeError),
        ({"A": Undecorated}, TypeError),
    ],
)
def test_a_bad_registration(tasks, error):
    with pytest.raises(error):
        Engine(tasks=tasks)


def test_a_custom_task_is_checked_and_belongs_to_its_engine(loaded, problems):
    engine = Engine(tasks={"Good": Good})
    assert first_task(loaded({"startup": [task("good", TIMES="2")]}, engine=engine)) == Good(2)
    assert "times is missing" in problems({"startup": [task("Good")]}, engine=engine)[0].message
    assert "unknown task" in problems({"startup": [task("Good", times=1)]})[0].message


def test_only_a_definition_that_can_give_items_needs_them(loaded):
    tasks = (
        {"name": "Screenshot", "outputFilename": "a.png"},
        {"name": "Scrape", "gather": {"a": "1"}},
    )
    assert [loaded({"startup": [HOME, task]}).expect.min_items for task in tasks] == [0, 1]


def test_the_argument_hosts_widens_the_scope(loaded, problems):
    assert loaded({"startup": []}, args={"hosts": "a.test,*.b.test"}).hosts == (
        "*.b.test",
        "a.test",
    )
    assert "hosts" in problems({"startup": []}, args={"hosts": "a b/"})[0].message
