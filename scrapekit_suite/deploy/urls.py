"""Keeps logins out of what is printed."""

import re

_LOGIN = re.compile(r"(?<=://)[^/\s]*@")


def without_login(url: str) -> str:
    """
    >>> without_login("http://ada:p@ss@example.com:6800/")
    'http://example.com:6800/'
    """
    return _LOGIN.sub("", url)


def has_password(text: str) -> bool:
    return any(":" in login for login in _LOGIN.findall(text))
