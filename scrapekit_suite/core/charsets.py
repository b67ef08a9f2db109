"""Charsets that a user names."""


def charset_named(label: str) -> str:
    """Return the codec that browsers use for a charset's label, or raise ValueError.

    >>> charset_named("Latin1")
    'cp1252'
    """
    from w3lib.encoding import resolve_encoding

    codec = resolve_encoding(label)
    if codec is None or codec == "replacement":
        raise ValueError(f"{label!r} is not a charset that browsers know")
    return codec
