"""Measures how deeply a JSON text nests.

Python's parser has no limit of its own: it stops near 1,000 levels in 3.11, and in 3.14 only when
the stack is full.
"""

from itertools import accumulate

# An opening bracket becomes the byte 1, and a closing one the signed byte -1.
_AS_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_OTHER_BYTES = bytes(byte for byte in range(256) if byte not in b'"[]{}')


def nesting_of(text: str) -> int:
    r"""Return the most brackets that are open at once. Those inside strings do not count.

    >>> nesting_of(r'{"a": [[], "\"[[[", {}]}')
    3
    """
    data = text.encode(errors="replace")
    if b"\\" in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = data.translate(_AS_STEPS, _OTHER_BYTES).replace(b'""', b"")
    outside_strings = b"".join(marks.split(b'"')[::2])
    return max(accumulate(memoryview(outside_strings).cast("b")), default=0)
