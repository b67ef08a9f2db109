"""Run a list of tasks in order, with as few calls to the page as give the same results."""

from collections import deque
from collections.abc import AsyncIterator, Collection, Iterable
from contextlib import asynccontextmanager
from typing import NamedTuple

from scrapekit_suite.languages.skrapr import page
from scrapekit_suite.languages.skrapr.context import Context
from scrapekit_suite.languages.skrapr.specs import TaskSpec
from scrapekit_suite.languages.skrapr.task import Company, Operation, PageTask, Task, Trait
from scrapekit_suite.languages.skrapr.urls import page_of


class _Pending(NamedTuple):
    """A task that is waiting to run."""

    spec: TaskSpec
    task: Task
    # Whether it is skipped on a page where it has already run to its end.
    once: bool

    def operation(self) -> Operation:
        own = self.task.operation() if isinstance(self.task, PageTask) else {"op": "nothing"}
        return {**own, "gate": self.task.gate}


async def run_tasks(context: Context, specs: Iterable[TaskSpec], *, in_rule: bool = False) -> None:
    """Run the tasks. The first to fail raises its `FlowError`, and is then `context.spec`."""
    queue = deque(
        _Pending(spec, spec.task(context.tokens), in_rule and Trait.ONCE in spec.traits)
        for spec in specs
        if spec.is_enabled(context.tokens)
    )
    while queue:
        batch = _take_batch(queue)
        current_page = page_of(context.tab.url)
        async with _collecting(context, batch, current_page):
            batch = [
                pending
                for pending in batch
                if not (pending.once and context.state.has_collected(pending.spec, current_page))
            ]
            done = await _run_batch(context, batch, current_page) if batch else 0
        queue.extendleft(reversed(batch[done:]))


def _take_batch(queue: deque[_Pending]) -> list[_Pending]:
    """Take the next tasks that can share one call to the page."""
    batch: list[_Pending] = []
    company = Company.ANY
    while queue and company is not Company.NONE:
        task = queue[0].task
        is_reader = isinstance(task, PageTask) and task.is_reader and not task.gate
        needs_page = isinstance(task, PageTask) or task.gate
        if batch and not (is_reader or (needs_page and company is Company.ANY)):
            break
        batch.append(queue.popleft())
        company = task.company if isinstance(task, PageTask) else Company.NONE
    return batch


async def _run_batch(context: Context, batch: list[_Pending], current_page: str) -> int:
    """Run one batch, and return how many of its tasks are done."""
    first = batch[0]
    context.spec = first.spec
    if isinstance(first.task, PageTask) or first.task.gate:
        operations = [pending.operation() for pending in batch]
        results, error = await page.call(context.tab, operations, context.settings.script_seconds)
    else:
        results, error = [{"value": None}], None
    for (spec, task, once), result in zip(batch, results, strict=False):
        if result is None:
            continue
        context.spec = spec
        if isinstance(task, PageTask):
            await task.use(context, result["value"])
        elif context.pager and spec is context.pager.click:
            async with context.pager.clicking(context.tab):
                await task.run(context)
        else:
            await task.run(context)
        if once:
            context.state.note_collected(spec, current_page)
    if error:
        context.spec = batch[len(results)].spec
        raise error
    return len(results)


@asynccontextmanager
async def _collecting(
    context: Context, batch: Collection[_Pending], current_page: str
) -> AsyncIterator[None]:
    """Hold the page's lock while a batch collects there, so that no two tabs both do."""
    if not any(pending.once for pending in batch):
        yield
        return
    lock = context.state.lock_of(current_page)
    is_held = False
    try:
        if lock.locked():
            async with context.tab.waiting():
                is_held = await lock.acquire()
        else:
            is_held = await lock.acquire()
        yield
    finally:
        if is_held:
            lock.release()
