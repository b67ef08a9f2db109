"""A user's task, with a fault of its own on the word "two"."""

import json
from dataclasses import dataclass

from scrapekit_suite.skrapr import Context, Selector, Task


@dataclass(frozen=True)
class Shout(Task):
    selector: Selector

    async def run(self, context: Context) -> None:
        text = await context.evaluate(f"$({json.dumps(self.selector)}).textContent")
        context.deliver({"name": {"one": "ONE"}[text]})
