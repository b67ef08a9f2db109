"""What can keep a page from being fetched, recorded or replayed."""


class SavedTestError(Exception):
    """Its text is a whole message for the user, with no secret in it."""


class FetchError(SavedTestError):
    """A page could not be had."""
