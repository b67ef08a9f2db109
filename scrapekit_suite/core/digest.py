"""Short names for long texts."""

from hashlib import blake2b


def digest(text: str) -> str:
    """Return a name that is the same in every release, and shows no secret in the text."""
    return blake2b(text.encode(errors="surrogatepass"), digest_size=12).hexdigest()
