"""`render`, and a `next` that clicks or scrolls: what the browser does with a page."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from scrapekit_suite.core.rendering import (
    RENDER_SECONDS,
    ListAction,
    PageAction,
    Rendering,
    ViewKeeper,
)
from scrapekit_suite.languages.common.problems import Problems
from scrapekit_suite.languages.common.tree import Scalar
from scrapekit_suite.languages.crawlfile import markup, schema
from scrapekit_suite.languages.crawlfile.patterns import compile_regex
from scrapekit_suite.languages.crawlfile.place import Place
from scrapekit_suite.languages.crawlfile.placeholders import Template

_ACTIONS = ("click", "fill", "select", "wait")
_TAKE_TEXT = ("fill", "select")
_KEYS_OF_A_LIST = ("click", "scroll", "max")
_YES, _NO = ("true", "yes", "on"), ("false", "no", "off")


@dataclass(frozen=True, slots=True)
class Render:
    """A rule's `Rendering`, before the placeholders of its actions are filled."""

    rendering: Rendering
    # The `with` of each action that has one.
    texts: tuple[Template | None, ...] = ()

    @property
    def has_views(self) -> bool:
        return bool(self.rendering.next or self.rendering.capture)

    def filled(
        self, values: Mapping[str, Any], make_keeper: Callable[[], ViewKeeper] | None
    ) -> Rendering:
        if not (self.texts or self.has_views):
            return self.rendering
        actions = tuple(
            action._replace(text=text.fill(values)) if text else action
            for action, text in zip(self.rendering.actions, self.texts, strict=True)
        )
        return replace(
            self.rendering, actions=actions, make_keeper=make_keeper if self.has_views else None
        )


def pages_in_browser(keys: schema.Next) -> bool:
    """Whether this `next` is the browser's business, and makes no request of its own."""
    return bool(keys.click or keys.scroll)


def compile_render(keys: schema.Reads, place: Place) -> Render | None:
    """Return None for a rule or a detail whose page is downloaded as it is."""
    problems, render = place.problems, keys.render
    next_action = _list_action(keys.next, problems) if keys.next else None
    if render is None:
        return Render(Rendering(next=next_action)) if next_action else None
    if render.short is False:
        if next_action:
            message = f"'next' can {next_action.kind} only in a page that is rendered"
            problems.add(render.position, message, "leave out 'render: false'")
        return None
    if render.timeout == 0:
        problems.add(render.position, "'timeout' cannot be 0", "write a number of seconds")
    actions = [pair for action in render.do if (pair := _action(action, place))]
    rendering = Rendering(
        wait=_css("wait", render.wait, problems) if render.wait else None,
        timeout=render.timeout or RENDER_SECONDS,
        actions=tuple(action for action, _ in actions),
        capture=compile_regex(render.capture, problems) if render.capture else None,
        next=next_action,
    )
    return Render(rendering, tuple(text for _, text in actions))


def _action(keys: schema.Action, place: Place) -> tuple[PageAction, Template | None] | None:
    problems = place.problems
    kinds: list[Any] = [kind for kind in _ACTIONS if getattr(keys, kind)]
    if len(kinds) != 1:
        message = "a step of 'do' needs one of 'click', 'fill', 'select' and 'wait'"
        hint = "begin each step with '- '" if kinds else "write one such as {click: button.accept}"
        problems.add(keys.position, message, hint)
        return None
    kind, text = kinds[0], keys.with_
    if kind in _TAKE_TEXT and (text is None or text.value is None):
        hint = f"write {{{kind}: CSS, with: TEXT}}"
        problems.add(keys.position, f"{kind!r} needs 'with'", hint)
    elif kind not in _TAKE_TEXT and text is not None:
        hint = "only 'fill' and 'select' take a text"
        problems.add(text.position, f"{kind!r} takes no 'with'", hint)
    css = _css(kind, getattr(keys, kind), problems)
    template = Template.parse(text, place) if text is not None else None
    return PageAction(kind, css, optional=keys.optional), template


def _list_action(keys: schema.Next, problems: Problems) -> ListAction | None:
    if not pages_in_browser(keys):
        return None
    if keys.click and keys.scroll:
        problems.add(keys.position, "'next' has both 'click' and 'scroll'", "keep one")
    for name, key in schema.keys_of(schema.Next).items():
        if name not in _KEYS_OF_A_LIST and getattr(keys, key.attribute):
            message = f"{name!r} does not go with {'click' if keys.click else 'scroll'!r}"
            hint = "leave it out: the list ends when no new row comes, or at 'max'"
            problems.add(keys.position, message, hint)
    if keys.max == 0:
        problems.add(keys.position, "'max' cannot be 0", "write 1 or more")
    if keys.click:
        return ListAction("click", _css("click", keys.click, problems), keys.max)
    assert keys.scroll
    word = keys.scroll.text.strip().lower()
    if word in _NO:
        return None
    pane = None if word in _YES else _css("scroll", keys.scroll, problems)
    return ListAction("scroll", pane, keys.max)


def _css(key: str, written: Scalar, problems: Problems) -> str:
    """Check a selector that the browser will run, which knows only the standard's CSS."""
    text = written.text.strip()
    with problems.catch(written.position, "write CSS for an element, such as button.more"):
        if markup.is_xpath(text) or "::" in text or ":contains(" in text:
            raise ValueError(f"{key!r} takes plain CSS")
        if "${" in text or text.lower() in _YES + _NO:
            raise ValueError(f"{key!r} takes CSS, with no placeholder or flag in its place")
        markup.css(text)
    return text
