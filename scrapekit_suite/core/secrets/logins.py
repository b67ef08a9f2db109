"""The `user:password@` of a URL."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

# The second form is a password with a bare `/`, `?` or `#`, which database URLs allow.
_LOGIN = re.compile(r"""(?<=://)([^/?#\s"<>]*|[^/?#:@\[\s"<>]*+:(?!\d+[/?#])[^@\s"<>]{1,1000}+)@""")


def without_login(text: str) -> str:
    """Drop the login of each URL in a text.

    >>> without_login("http://ada:p@ss@example.com:6800/@home")
    'http://example.com:6800/@home'
    """
    return _LOGIN.sub("", text) if "@" in text else text


def logins_in(text: str) -> Iterator[tuple[str, str]]:
    """Yield the user and the password of each URL that has a login, decoded.

    >>> list(logins_in("postgresql://ada:a/b%21@db/shop"))
    [('ada', 'a/b!')]
    """
    for login in _LOGIN.findall(text):
        user, _, password = login.partition(":")
        yield unquote(user), unquote(password)
