"""What can keep a page from being fetched, recorded or replayed."""


class UpkeepError(Exception):
    """Its text is a whole message for the user, with no secret in it."""


class FetchError(UpkeepError):
    """A page could not be had."""
