"""Compiles `login`, and adds it to a definition."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from scrapekit_suite.core.login import TOKEN_MARK
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.rendering import Rendering
from scrapekit_suite.core.scope import Scope
from scrapekit_suite.core.urls import host_of, web_url
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.languages.crawlfile import schema
from scrapekit_suite.languages.crawlfile.formats import ACCEPT_HTML
from scrapekit_suite.languages.crawlfile.login import (
    FORM_STEP,
    RESPONSE_STEP,
    BrowserLogin,
    FormLogin,
    Login,
)
from scrapekit_suite.languages.crawlfile.place import Place
from scrapekit_suite.languages.crawlfile.placeholders import Template
from scrapekit_suite.languages.crawlfile.queries import markup_step
from scrapekit_suite.languages.crawlfile.rendering import compile_render
from scrapekit_suite.languages.crawlfile.requests import RequestTemplate
from scrapekit_suite.languages.crawlfile.selectors import compile_steps, is_there


def with_login(definition: Definition, keys: schema.Login | None, top: Place) -> Definition:
    """Call it last, when every `${login.token}` of the file has been seen."""
    uses = list(top.build.token_uses)
    if keys:
        with top.problems.catch(keys.url.position if keys.url else keys.position, "write a URL"):
            definition = _with_steps(definition, keys, top)
    for position in top.build.token_uses[len(uses) :]:
        top.problems.add(position, "a login cannot use its own token", "remove the placeholder")
    if keys and keys.token:
        return replace(definition if uses else _with_bearer(definition, keys, top), has_token=True)
    for position in uses:
        top.problems.add(position, "there is no login with a token", "add 'token' to 'login'")
    return definition


def _with_steps(definition: Definition, keys: schema.Login, top: Place) -> Definition:
    is_in_browser = bool(keys.render and keys.render.short is not False)
    is_posted = bool(keys.token or keys.body or keys.method)
    if not keys.url or not (keys.form or is_posted or is_in_browser):
        hint = "add the missing one, or 'body' or 'render' in place of 'form'"
        top.problems.add(keys.position, "'login' needs 'url' and 'form'", hint)
        return definition
    template = RequestTemplate.compile(keys, keys.url, top)
    check = compile_steps(keys.check, top.at("check"), is_there).select if keys.check else None
    token = compile_steps(keys.token, top.at("token"), is_there).select if keys.token else None
    values = dict(_sent_values(template.content, "", top.build.args))
    if not keys.method:  # even with nothing but headers to send, and never the values in a URL
        template = replace(template, method="POST")
    if is_in_browser or not is_posted:
        template = replace(template, method="GET", content=None, content_type=None)
    first = template.visit(top.build.args)
    if first is None:  # an argument or a variable is missing, and that is already reported
        return definition
    first = first._replace(url=web_url(first.url), step=FORM_STEP)
    host = host_of(first.url).removeprefix("www.")
    definition = replace(definition, hosts=(*definition.hosts, host, f"www.{host}"))
    login = Login(values, check, token, keys.position)
    if is_in_browser:
        definition, login = _in_browser(definition, login, keys, top)
    elif is_posted:
        first = first._replace(step=RESPONSE_STEP)
    else:
        scope = Scope(getattr(definition.start, "hosts", ()), definition.hosts)
        login = FormLogin(values, check, token, keys.position, scope)
    if definition.accept and first.step == FORM_STEP:
        # The form is HTML, even where the crawl asks for JSON.
        first = first._replace(headers={"Accept": ACCEPT_HTML, **first.headers})
    steps = {**definition.steps, FORM_STEP: login, RESPONSE_STEP: login}
    return replace(definition, steps=steps, login=first)


def _in_browser(
    definition: Definition, plain: Login, keys: schema.Login, top: Place
) -> tuple[Definition, Login]:
    assert keys.render
    if keys.form or keys.body or keys.method or keys.render.capture:
        message = "a login with 'render' takes no 'form', 'body', 'method' or 'capture'"
        top.problems.add(keys.position, message, "fill in the page with 'do'")
    render = compile_render(schema.Reads(position=keys.position, render=keys.render), top)
    needed = (action for action in keys.render.do if not action.optional)
    target = next(filter(None, (each.fill or each.click or each.select for each in needed)), None)
    if not (render and target):
        hint = "write do: [{fill: CSS, with: TEXT}, {click: CSS}]"
        top.problems.add(keys.render.position, "a login with 'render' needs 'do'", hint)
        return definition, plain
    actions = render.filled(top.build.args, None)
    values = {action.css: action.text for action in actions.actions if action.text}
    first_target = markup_step(target, top, False)
    login = BrowserLogin(values, plain.check, plain.token, keys.position, actions, first_target)

    def rendering(visit: Visit) -> Rendering | None:
        if visit.step in (FORM_STEP, RESPONSE_STEP):
            return login.rendering(visit)
        return definition.rendering(visit) if definition.rendering else None

    return replace(definition, rendering=rendering), login


def _with_bearer(definition: Definition, keys: schema.Login, top: Place) -> Definition:
    headers = definition.requests.headers
    if "authorization" in map(str.lower, headers):
        hint = "write ${login.token} where it goes, or move that header into 'login'"
        top.problems.add(keys.position, "'headers' has the token's place, Authorization", hint)
    headers = {**headers, "Authorization": f"Bearer {TOKEN_MARK}"}
    return replace(definition, requests=replace(definition.requests, headers=headers))


def _sent_values(content: Any, name: str, args: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield each text of a form or a body, with the name that it stands under."""
    if isinstance(content, Template):
        yield name, content.fill(args) or ""
    elif isinstance(content, dict):
        for key, member in content.items():
            yield from _sent_values(member, key, args)
    elif isinstance(content, list):
        for member in content:
            yield from _sent_values(member, name, args)
