"""Tasks that type."""

import asyncio
import random
import string
from dataclasses import dataclass
from typing import TYPE_CHECKING

from scrapekit_suite.core.actions import Target
from scrapekit_suite.languages.skrapr.context import Context
from scrapekit_suite.languages.skrapr.devtools import devtools
from scrapekit_suite.languages.skrapr.keys import Stroke
from scrapekit_suite.languages.skrapr.kinds import Keys, Selector
from scrapekit_suite.languages.skrapr.task import Task, Trait

if TYPE_CHECKING:
    from playwright.async_api import Page

# On a US keyboard, which is the one that Playwright has.
_SHIFTED = dict(zip("`1234567890-=[]\\;',./", '~!@#$%^&*()_+{}|:"<>?', strict=True))
_ON_KEYBOARD = frozenset(string.ascii_letters + string.digits + string.punctuation + " ")
_MODIFIER_BITS = {"Alt": 1, "Control": 2, "Meta": 4, "Shift": 8}


@dataclass(frozen=True, kw_only=True)
class SimulateKeyboard(Task):
    """Focuses the first match and types, in the key syntax of AutoHotkey."""

    traits = Trait.ACTS | Trait.LIVE

    input: Keys
    selector: Selector | None = None
    is_navigation: bool = False

    def pace(self, context: Context) -> float:
        return 0

    async def run(self, context: Context) -> None:
        if self.selector and not await context.tab.actions.focus(Target(self.selector)):
            context.warn(f"the element does not take the focus: {self.selector}")
        pace = self.pace(context)
        strokes = (stroke for stroke in self.input for _ in range(stroke.times))
        async with context.tab.acting(navigates=self.is_navigation):
            for index, stroke in enumerate(strokes):
                if index and pace:
                    await asyncio.sleep(random.uniform(0.05, 0.15) * pace)
                await _press(context, stroke, random.uniform(0.005, 0.05) * pace)


@dataclass(frozen=True, kw_only=True)
class HumanType(SimulateKeyboard):
    """Focuses the first match and types at a person's pace, in the key syntax of AutoHotkey."""

    def pace(self, context: Context) -> float:
        return context.settings.pause_scale


async def _press(context: Context, stroke: Stroke, hold: float) -> None:
    key, page = stroke.key, context.tab.page
    keyboard = page.keyboard
    if key in ("\n", "\r") and not await context.ask({"op": "takesLines"}):
        key = " "  # as when it is pasted: even inserted, a line break would submit the form
    is_character = len(key) == 1
    if is_character and "Shift" in stroke.modifiers:
        key = _SHIFTED.get(key, key.upper() if len(key.upper()) == 1 else key)
    for modifier in stroke.modifiers:
        await keyboard.down(modifier)
    try:
        if not is_character or key in _ON_KEYBOARD:
            await keyboard.press(key, delay=hold * 1000)
        elif key.isprintable():
            await _press_foreign(page, key, stroke.modifiers, hold)
        else:
            # A tab or a line break in the text is text, and not the key of that name.
            await keyboard.insert_text(key)
    finally:
        for modifier in reversed(stroke.modifiers):
            await keyboard.up(modifier)


async def _press_foreign(page: "Page", key: str, modifiers: tuple[str, ...], hold: float) -> None:
    """Playwright would insert such a character with no key events."""
    event = {"key": key, "modifiers": sum(_MODIFIER_BITS[each] for each in modifiers)}
    text = key if set(modifiers) <= {"Shift"} else ""
    async with devtools(page) as session:
        await session.send("Input.dispatchKeyEvent", {**event, "type": "keyDown", "text": text})
        await asyncio.sleep(hold)
        await session.send("Input.dispatchKeyEvent", {**event, "type": "keyUp"})
