"""What a definition's login and the crawl that runs it know of each other."""

from typing import Protocol, runtime_checkable

from scrapekit_suite.core.page import Page

# Stands for the token in a request until the moment it is sent, so that no queue, cache or
# recording holds the token, and a request that has waited gets the current one.
TOKEN_MARK = "hidden-login-token"
# The field of the item that a login's last step gives, if there is a token.
TOKEN_FIELD = "token"
# In the `values` of a login's first visit: the site may still know us from an earlier login.
IS_REPEATED = "is_repeated"


@runtime_checkable
class LoginForm(Protocol):
    """The first step of a login that fills in a page."""

    def may_be_in(self, body: bytes) -> bool:
        """A quick test that spares most pages from being parsed for `is_shown`."""

    def is_shown(self, page: Page) -> bool:
        """Whether a page asks for this login."""
