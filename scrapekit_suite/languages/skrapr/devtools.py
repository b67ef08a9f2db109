"""Chromium's own protocol, for the input that Playwright does not offer."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from playwright.async_api import CDPSession, Page


@asynccontextmanager
async def devtools(page: "Page") -> AsyncIterator["CDPSession"]:
    session = await page.context.new_cdp_session(page)
    yield session
    # After a failure it may be past detaching, and then ends with its tab.
    await session.detach()
