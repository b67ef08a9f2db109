"""Takes one step of a crawl file's `do`."""

from scrapekit_suite.core.actions import Actions, Target
from scrapekit_suite.core.flow import TaskError
from scrapekit_suite.core.rendering import PageAction


async def perform(actions: Actions, action: PageAction, timeout: float) -> None:
    """Wait for the element, act, and let the page settle. Raise `TaskError` if it is not there."""
    kind = action.kind
    if action.text is None:
        if action.optional:
            return
        raise TaskError(f"'{kind}' has no value for {action.css!r}")
    # A `select` is often hidden behind a widget that stands in for it.
    target = Target(action.css, usable=kind in ("click", "fill"))
    # The page has settled, so only a `wait` has reason to take long.
    seconds = timeout if kind == "wait" else timeout / 3
    option = action.text if kind == "select" else None
    if not await actions.wait_for(target, seconds / 10 if action.optional else seconds, option):
        if action.optional:
            return
        has_element = await actions.wait_for(Target(action.css), 0)
        lack = "no such option in" if option else "only hidden or disabled matches of"
        found = lack if has_element else "nothing that matches"
        raise TaskError(f"'{kind}' found {found} {action.css!r}")
    if kind == "click":
        await actions.click(target)
    elif kind == "fill":
        await actions.fill(target, action.text)
    elif kind == "select":
        await actions.select(target, action.text)
    await actions.settle()
