"""What reading sheets and adding to them both need to know of a row's cells."""

from collections.abc import Iterable


def count_filled(cells: Iterable[str]) -> int:
    """Return how many cells hold more than spaces.

    >>> count_filled(["Tea", " ", "", "2"])
    2
    """
    return sum(1 for cell in cells if cell.strip())
