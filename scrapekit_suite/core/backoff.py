"""The wait before a retry, for downloads and for the browser's own work alike."""

import random

# Times SCRAPEKIT_RETRY_DELAY, for the first retry, the second, and each further one. Scrapy's two
# retries thus outlast an outage of six seconds, and a chance error costs only one.
_FACTORS = (1, 5, 10)
# So that the pages that failed together do not all come back together.
_MOST_JITTER = 0.2


def seconds_before_retry(number: int, first_delay: float) -> float:
    """Return the wait before a retry, counted from 1."""
    factor: int = _FACTORS[min(number, len(_FACTORS)) - 1]
    return first_delay * factor * random.uniform(1, 1 + _MOST_JITTER)
