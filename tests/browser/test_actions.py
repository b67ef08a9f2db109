"""What a crawl file does with a page before it is read: settling, and `do`."""

from tests.support import HTML

SHOW = "<script>const show = (text) => document.body.innerHTML += `<h1>${text}</h1>`</script>"
WIDGET = """<body><x-card><b slot=name>Lamp</b></x-card><script>
  customElements.define('x-card', class extends HTMLElement {
    connectedCallback() {
      const root = this.attachShadow({mode: 'open'})
      root.innerHTML = '<style>h1 {color: red}</style><h1><slot name=name></slot></h1><button>?'
      const add = () => root.querySelector('h1').append(' 5 €')
      root.querySelector('button').onclick = () => setTimeout(add, 200)
    }
  })
</script>"""
FORM = """<div id=veil style="position: fixed; inset: 0"></div>
  <form action=/found><input name=q value=old><input type=date name=day>
  <select name=size hidden><option value=s>Small<option value=l>Large</select>
  <button class=go hidden name=wrong></button><button class=go>Go</button></form>"""


def test_a_page_is_read_once_it_has_settled(serve, render):
    pages = {
        "/timer": "setTimeout(() => setTimeout(show, 300, 'timer'), 700)",
        "/fetch": "fetch('/a').then(() => fetch('/a')).then(r => r.text()).then(show)",
        "/module": "import('/code.js')",
        "/clock": "show('clock'); setInterval(() => document.title = Date.now(), 30)",
        "/poll": "show('poll'); const poll = () => setTimeout(poll, 300); poll()",
    }
    code = 200, {"Content-Type": "text/javascript"}, b"show('module')"
    scripted = {path: f"<body>{SHOW}<script>{script}</script>" for path, script in pages.items()}
    site = serve({**scripted, "/a": "fetch", "/code.js": code})
    driven = render(site, "render: true\nfields: {t: h1}", list(pages))
    assert sorted(driven.values()) == ["clock", "fetch", "module", "poll", "timer"]


def test_open_shadow_roots_are_part_of_the_page(serve, render):
    rules = "render: {do: {click: x-card button}}\nfields: {t: x-card h1}"
    assert render(serve({"/": WIDGET}), rules).values() == ["Lamp 5 €"]


def test_steps_fill_a_form_with_carried_values_and_secrets(serve, render, monkeypatch, tmp_path):
    monkeypatch.setenv("WORD", "hunter2hunter2")
    found = 200, HTML, b"<h1>found</h1>"
    site = serve({"/": "<p>it's</p><p>{Enter}</p>", "/form": FORM, "*": found})
    rules = """
        each: p
        fields: {q: .}
        detail:
          url: /form
          render:
            timeout: 9
            do:
              - {click: .consent, optional: true}
              - {fill: "[name=q]", with: "${q} ${env.WORD}"}
              - {fill: "[name=day]", with: 2030-01-02}
              - {select: select, with: large}
              - click: .go
              - wait: h1
          fields: {t: h1}
    """
    driven = render(site, rules, JOBDIR=str(tmp_path / "job"))
    assert driven.values() == ["found", "found"]
    assert sorted(path for path in site.paths if path.startswith("/found")) == [
        "/found?q=%7BEnter%7D+hunter2hunter2&day=2030-01-02&size=l",
        "/found?q=it%27s+hunter2hunter2&day=2030-01-02&size=l",
    ]
    stored = [path.read_bytes() for path in (tmp_path / "job").rglob("*") if path.is_file()]
    assert not any(b"hunter2" in content for content in stored)


def test_a_step_that_finds_nothing_fails_its_page(serve, render):
    rules = """
        pages:
          - {match: /a, render: {timeout: 6, do: {click: .none}}, fields: {t: button}}
          - {match: /b, render: {timeout: 6, do: {click: "[hidden]"}}, fields: {t: button}}
          - {match: /c, render: {timeout: 6, do: {select: select, with: XL}}, fields: {t: button}}
    """
    site = serve({"*": FORM})
    driven = render(site, rules, ["/a", "/b", "/c"])
    assert (driven.items, driven.is_healthy) == ([], False)
    assert driven.failures == {
        "'click' found nothing that matches '.none'": site.url + "/a",
        "'click' found only hidden or disabled matches of '[hidden]'": site.url + "/b",
        "'select' found no such option in 'select'": site.url + "/c",
    }
