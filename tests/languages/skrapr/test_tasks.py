"""Each task in a real browser. One run tries many, each in a startup segment of its own."""

import json
import re
import struct

import pytest

from tests.languages.skrapr.writing import WHERE, click, each, each_of, go, say, scrape, task
from tests.support import HTML, links

FRESH = go("/", force=True)


def values(done):
    return [item.get("value", item.get("name", item)) for item in done.items]


def value(expression):
    return scrape(value=expression)


def errors(done):
    return [line for line in done.log.splitlines() if re.search(": (Failed|Lost) ", line)]


def test_moving(serve, drive):
    site = serve({"/base": "<base href=/docs/>", "*": "<p>"})
    other = serve({})
    startup = [
        *(go("/base"), task("Navigate", url="a", referrer=f"{other.url}/from?x")),
        value("[location.pathname, document.referrer]"),
        *(go("/docs/a"), go("/b"), task("GoBack", stepsBack=2), WHERE, task("GoForward"), WHERE),
        *(task("GoForward", stepsForward=2), say("unreached")),
        *(task("Navigate", url="data:text/html,x"), say("unreached")),
        *(task("Navigate", url="about:blank"), value("location.href")),
        go("/b"),
        each_of("[1]", go("/c"), task("Eval", script="location = '/d'", isNavigation=True), WHERE),
        *(
            task("Eval", expression="setTimeout(() => location = '/e', 100)", isNavigation=True),
            WHERE,
        ),
    ]
    done = drive(site, {"startup": startup})
    assert values(done) == [
        ["/docs/a", f"{other.url}/from?x"],
        *("/base", "/docs/a", "about:blank", "/d", "/e"),
    ]
    assert len(errors(done)) == 2


def test_scripts_and_the_page(serve, drive):
    page = """<h1 id=t>Hi</h1><p>1</p><p>2</p><form a=1><input name=getAttribute></form>
        <script src=/own.js></script>"""
    own_globals = b"""const kit = 'own', operations = 'also'; var URL = '/', Node, Element;
        function Symbol() {} function Promise() {}
        Array.prototype.toJSON = () => 'as old libraries do'"""
    script = {"Content-Type": "text/javascript"}
    site = serve(
        {
            "/": (200, {**HTML, "Content-Security-Policy": "default-src 'self'"}, page.encode()),
            "/own.js": (200, script, own_globals),
            "/jq.js": (200, script, b"jQuery = {noConflict: all => 'theirs ' + all}"),
        }
    )
    later = "setTimeout(() => window.ready = 1, 100)"
    schema = {"properties": {"value": {"$ref": "#/$defs/n"}}, "$defs": {"n": {"type": "number"}}}
    startup = [
        *(FRESH, value("[kit, operations, '😀'.slice(0, 1), '\\\\ud83d'] // note")),
        *(task("RemoveDomElement", selector="p"), task("RemoveDomElement", selector="none")),
        task("SetAttributeValue", selector="h1, p", attributeName="lang", attributeValue="'\""),
        *(task("HighlightDomElements", selector="p", color={"r": 1}), task("HighlightRect")),
        value("$$('h1, p').map(e => e.textContent + e.lang)"),
        task("EnsureJQuery", noConflict=True, removeAll=True, globalName="jq"),
        value("[jq('h1').text(), typeof jQuery]"),
        task("EnsureJQuery", jQueryUrl="jq.js", noConflict=True, globalName="jq"),
        *(task("EnsureJQuery"), value("[jq, typeof jQuery.fn]")),
        task("InjectScriptElement", type="module", contents="window.made = 'module'"),
        *(task("Eval", script="var shared = made"), value("shared")),
        *(task("EnsureCondition", condition="window.ready", script=later), value("ready")),
        task("SubFlow", condition="0", tasks=[say("unreached")]),
        task("SubFlow", condition="(async () => 1)();", tasks=[say("if")]),
        task("Scrape", script="[7, 'seven']", schema=schema),
        click("h1"),
        each("form", value("{{a}}")),
    ]
    done = drive(site, {"startup": startup})
    assert values(done) == [
        ["own", "also", "\ufffd", "\\ud83d"],
        ["Hi'\"", "2"],
        ["Hi", "undefined"],
        ["theirs false", "undefined"],
        *("module", 1, "if", 7, 1),
    ], done.log
    assert "fails the schema" in done.log


def test_faults_name_their_task_even_when_tasks_travel_together(serve, drive):
    fine = task("Assert", assertion="true")
    faulty = [
        task("Assert", assertion="(() => { for (;;); })()"),
        value("new Promise(() => {})"),
        value("1 +"),
        value("undeclared = 1"),
        task("RemoveDomElement", selector="p["),
        task("InjectScriptElement", contents="throw new RangeError('x')"),
        task("HumanType", selector="none", input="hunter2"),
        task("EnsureCondition", condition="false", millisecondsTimeout=50),
        each_of("({})"),
    ]
    startup = [t for each in faulty for t in (FRESH, say("before"), fine, each, say("unreached"))]
    settings = {"SCRAPEKIT_SCRIPT_TIMEOUT": 3, "RETRY_TIMES": 0, "LOG_LEVEL": "DEBUG"}
    done = drive(serve({"/": "<p>"}), {"startup": startup}, **settings)
    assert values(done) == ["before"] * len(faulty)
    assert len(errors(done)) == len(faulty)
    for index, line in enumerate(errors(done)):
        assert f"startup[{5 * index + 3}]" in line
    assert "hunter2" not in done.log


def test_a_value_from_the_page_stays_data(serve, drive, tmp_path):
    odd = ["1 a", 'it\'s "so" \\ `${x}` {{k}} ]*/', "+^a{Enter}!\n\t.é"]
    page = f"""<form action=/sent><textarea></textarea><input><input type=submit></form><script>
        odd = {json.dumps(odd)};
        for (const k of odd) document.body.appendChild(document.createElement('p')).id = k
    </script>"""
    templates = [
        task("SimulateKeyboard", selector="textarea", input="^a{{this}}"),
        task("SimulateKeyboard", selector="input", input="{{this}}"),
        each("#{{this}}", each('[id="{{id}}"]', value("[`{{this}}`, $('textarea').value]"))),
    ]
    timed = task("Delay", minDelay="{{ms}}", maxDelay="{{ms}}", disabled="{{#if off}}true{{/if}}")
    delays = each_of("[{ms: 1}, {ms: 'soon', off: 1}, {ms: 'soon'}]", timed, value("{{$index}}"))
    done = drive(serve({"/": page}), {"startup": [go("/"), each_of("odd", *templates), delays]})
    assert values(done) == [*([each, each] for each in odd), 0, 1], done.log
    assert "minDelay: expected a number" in errors(done)[0]


def test_files(serve, drive, tmp_path):
    def private(request):
        return 200, {}, b"\0\xff" + request.headers["Cookie"].encode()

    page = b"<body style='margin: 0; height: 3000px'><p title='a/b'>"
    site = serve({"/": (200, {**HTML, "Set-Cookie": "k=v"}, page), "/d/a%20b.bin?x": private})
    startup = [
        *(FRESH, task("Screenshot"), task("PrintToPDF"), task("SaveResponseAsBlob")),
        task("SaveResponseAsBlob", url="d/a b.bin?x"),
        each("p", task("Screenshot", outputFilename="shots/{{title}}.png")),
        task("Screenshot", outputFilename="../outside.png"),
    ]
    done = drive(site, {"startup": startup}, SCRAPEKIT_OUTPUT_FOLDER="out")
    out = tmp_path / "out"
    assert struct.unpack(">I", (out / "screenshot.png").read_bytes()[20:24])[0] >= 3000
    assert (out / "shots/a_b.png").read_bytes().startswith(b"\x89PNG")
    assert (out / "printtopdf.pdf").read_bytes().startswith(b"%PDF")
    assert (out / "response").read_bytes() == page
    assert (out / "a b.bin").read_bytes() == b"\0\xffk=v"
    assert not (tmp_path / "outside.png").exists()
    assert (done.items, "out of the output folder" in errors(done)[0]) == ([], True)


@pytest.mark.parametrize("program", ["chromium", "chromium-headless-shell"])
def test_highlights_are_drawn_over_the_page(serve, drive, tmp_path, program):
    site = serve({"*": "<p>one</p><p>two</p>"})
    steps = {
        "plain": task("HighlightDomElements", selector="none"),
        "first": task("HighlightDomElements", selector="p:first-child"),
        "both": task("HighlightDomElements", selector="p"),
        "rect": task("HighlightRect", width=50, height=50.5, color={"g": 255}),
        "next": FRESH,
    }
    startup = [FRESH]
    for name, step in steps.items():
        startup += [step, task("Screenshot", outputFilename=name), value("$$('*').length")]
    done = drive(site, {"startup": startup}, SCRAPEKIT_BROWSER=program)
    assert not errors(done)
    shots = {name: (tmp_path / "output" / name).read_bytes() for name in steps}
    assert shots.pop("next") == shots["plain"]
    assert len(set(shots.values())) == len(shots)
    assert values(done) == [5] * len(steps)


def test_pointing(serve, drive):
    page = f"""<!DOCTYPE html><i hidden></i><div style="height: 3000px"></div>
        <button>far down</button>{links("/next")}<div style="height: 3000px"></div><hr><script>
        log = []; moves = 0; onmousemove = () => moves++;
        for (const type of ['mousedown', 'mouseup', 'click', 'touchstart', 'touchend'])
            document.querySelector('button').addEventListener(
                type, e => log.push(type + (e.button || '') + (e.isTrusted ? '' : ' forged')));
        new IntersectionObserver(([e]) => window.seen = e.isIntersecting)
            .observe(document.querySelector('hr'));
    </script>"""
    log = value("log.splice(0).join()")
    startup = [
        *(FRESH, click("button"), log, click("button", button="right"), log),
        *(click("button", button="none"), log),
        *(task("MouseEvent", selector="button", type="mousePressed"), log),
        *(task("MouseEvent", selector="button", type="mouseReleased"), log),
        *(task("MouseEvent", selector="button"), log),
        *(task("SimulateTouch", selector="button"), log),
        *(task("HumanMouse"), task("HumanMouse", selector="a")),
        value("moves > 10 && $('a').matches(':hover')"),
        *(task("ScrollTo", selector="hr"), value("seen"), task("ScrollTo", selector="none")),
        *(click("i", isNavigation=True), click("none", isNavigation=True), WHERE),
        *(click("a"), WHERE, FRESH, task("SimulateTouch", selector="a"), WHERE),
    ]
    done = drive(serve({"/": page, "/next": "<p>"}), {"startup": startup})
    assert values(done) == [
        *("mousedown,mouseup,click", "mousedown2,mouseup2", ""),
        *("mousedown", "mouseup,click", "mousedown,mouseup,click"),
        "touchstart,touchend,mousedown,mouseup,click",
        *(True, True, "/", "/next", "/next"),
    ], done.log
    assert "the element has no box" in done.log


def test_typing(serve, drive):
    page = """<form action=/sent><input name=a type=email value=old><input name=b>
        <input name=c disabled><button formnovalidate></button></form>
        <script>keys = []; onkeydown = e => keys.push(e.isTrusted && e.key)</script>"""

    def keys(text, **more):
        return task("SimulateKeyboard", input=text, **more)

    fields = value("$$('input').map(e => e.value).join()")
    startup = [
        *(FRESH, task("HumanType", selector="[name=a]", input="+w+2x")),
        *(keys("{Tab}ж+é😀"), fields, value("keys.join(' ')")),
        *(
            keys("^aabcd{Left 2}{BS}{Del}{Home}{Space}{{}"),
            keys("lost", selector="[name=c]"),
            fields,
        ),
        *(keys("{Enter}", selector="[name=b]"), WHERE),
    ]
    done = drive(serve({"*": page}), {"startup": startup}, SCRAPEKIT_PAUSE_SCALE=0.1)
    assert values(done) == [
        "oldW@x,жÉ😀,",
        "Shift W Shift @ x Tab ж Shift É 😀",
        "oldW@x, {ad,",
        "/sent",
    ], done.log
