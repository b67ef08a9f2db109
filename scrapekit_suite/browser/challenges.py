"""Responds to a proxy or a site that asks the browser for a password."""

from collections.abc import Mapping
from typing import Any

from playwright.async_api import CDPSession


class Challenges:
    """Gives the proxy its login. Left to Playwright, a 401 would become Chromium's error page."""

    def __init__(self, context_options: Mapping[str, Any]) -> None:
        # A user who gives Playwright passwords for sites wants it to respond.
        self.is_ours = not context_options.get("http_credentials")
        proxy = context_options.get("proxy") or {}
        self._proxy_login = {key: proxy[key] for key in ("username", "password") if key in proxy}
        # A request that is challenged twice was given a wrong password.
        self._offered: set[str] = set()

    async def respond(self, cdp: CDPSession, event: dict[str, Any]) -> None:
        """Offer the proxy's login once. Decline the rest, so that a 401 is a response as usual."""
        decision, request = {"response": "CancelAuth"}, event["requestId"]
        is_proxy = event["authChallenge"].get("source") == "Proxy"
        if is_proxy and self._proxy_login and request not in self._offered:
            self._offered.add(request)
            decision = {"response": "ProvideCredentials", **self._proxy_login}
        reply = {"requestId": request, "authChallengeResponse": decision}
        await cdp.send("Fetch.continueWithAuth", reply)
