"""Run a list of tasks in order, with as few calls to the page as give the same results."""

from collections import deque
from collections.abc import AsyncIterator, Collection, Iterable
from contextlib import asynccontextmanager
from typing import NamedTuple

from scrapekit_suite.languages.skrapr import page
from scrapekit_suite.languages.skrapr.context import Context
from scrapekit_suite.languages.skrapr.steps import Step
from scrapekit_suite.languages.skrapr.task import Company, Operation, PageTask, Task, Trait
from scrapekit_suite.languages.skrapr.urls import page_of


class _Job(NamedTuple):
    step: Step
    task: Task
    # Whether it is skipped on a page where it has already run to its end.
    once: bool

    def operation(self) -> Operation:
        own = self.task.operation() if isinstance(self.task, PageTask) else {"op": "nothing"}
        return {**own, "gate": self.task.gate}


async def run_steps(context: Context, steps: Iterable[Step], *, in_rule: bool = False) -> None:
    """Raises the `FlowError` of the first task that fails, which is then `context.step`."""
    jobs = deque(
        _Job(step, step.task(context.tokens), in_rule and Trait.ONCE in step.traits)
        for step in steps
        if step.is_enabled(context.tokens)
    )
    while jobs:
        batch = _take_batch(jobs)
        here = page_of(context.tab.url)
        async with _collecting(context, batch, here):
            batch = [job for job in batch if not context.state.has_collected(job.step, here)]
            done = await _run_batch(context, batch, here) if batch else 0
        jobs.extendleft(reversed(batch[done:]))


def _take_batch(jobs: deque[_Job]) -> list[_Job]:
    batch: list[_Job] = []
    company = Company.ANY
    while jobs and company is not Company.NONE:
        task = jobs[0].task
        is_reader = isinstance(task, PageTask) and task.is_reader and not task.gate
        needs_page = isinstance(task, PageTask) or task.gate
        if batch and not (is_reader or (needs_page and company is Company.ANY)):
            break
        batch.append(jobs.popleft())
        company = task.company if isinstance(task, PageTask) else Company.NONE
    return batch


async def _run_batch(context: Context, batch: list[_Job], here: str) -> int:
    """Return how many of the jobs are done."""
    first = batch[0]
    context.step = first.step
    if isinstance(first.task, PageTask) or first.task.gate:
        operations = [job.operation() for job in batch]
        answers, fault = await page.call(context.tab, operations, context.settings.script_seconds)
    else:
        answers, fault = [{"value": None}], None
    for (step, task, once), answer in zip(batch, answers, strict=False):
        if answer is None:
            continue
        context.step = step
        if isinstance(task, PageTask):
            await task.use(context, answer["value"])
        else:
            await task.run(context)
        if once:
            context.state.note_collected(step, here)
    if fault:
        context.step = batch[len(answers)].step
        raise fault
    return len(answers)


@asynccontextmanager
async def _collecting(context: Context, batch: Collection[_Job], here: str) -> AsyncIterator[None]:
    if not any(job.once for job in batch):
        yield
        return
    lock = context.state.lock_of(here)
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
