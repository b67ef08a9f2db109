"""Tells a site that has broken a definition from one that only varies, by its earlier runs.

Each rule asks for three things: a change that is large, that chance does not explain, and that
goes beyond what the earlier runs showed. The runs come oldest first.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from scrapekit_suite.core.profile import FieldProfile, Profile
from scrapekit_suite.core.tally import percent

# The usual level is the median of this many runs, so that it follows a site that grows.
_LEVEL_RUNS = 5
# Nothing is new that one of this many runs has shown. It covers a week of nights.
_RANGE_RUNS = 8
# Below this many items, a result may well be a feed that varies freely.
_SMALL = 50
# Counts are compared by their square roots, and shares by the arcsines of theirs, since on those
# scales chance has one size at every level. These are the least drops that count there, however
# steady the history is. The first is 28 of 100 items, and the last takes 50% to 17%.
_COUNT_MARGIN = 1.48
_SMALL_COUNT_MARGIN = 7.0
_SHARE_MARGIN = 0.17
_PARTIAL_SHARE_MARGIN = 0.36
# The chances below which a field's drop is no accident: any drop, and one from all to none.
_CHANCE = 0.0002
_CHANCE_OF_VANISHING = 0.005
# A field that is filled less often may be missing altogether, as sale prices are.
RARE = 0.25
_LEAST_VALUES = 10
# This many runs that agree show that a small result is no feed. A tiny one needs more.
_AGREEING_RUNS = 3
_CONSTANT_RUNS = 5
_LEAST_CONSTANT = 5


class Drift(NamedTuple):
    """One way in which a run differs from the earlier ones."""

    kind: Literal["items", "filled", "collapsed", "magnitude"]
    message: str
    field: str | None = None


def drifts(now: Profile, earlier: Sequence[Profile], max_drop: float) -> Iterator[Drift]:
    """Yield what has changed beyond ordinary variation."""
    if not earlier:
        return
    # Another list of start URLs gives another number of items.
    of_same_list = [run for run in earlier if run.start_list == now.start_list]
    if of_same_list:
        yield from _fewer_items(now, of_same_list, max_drop)
    for name in earlier[-1].fields if now.items else ():
        before = [run.fields.get(name, FieldProfile(0, run.items)) for run in earlier]
        field = now.fields.get(name)
        if field is None and now.kinds.keys() != earlier[-1].kinds.keys():
            continue  # it belongs to a kind that this run has none of
        field = field or FieldProfile(0, round(now.items * before[-1].of / earlier[-1].items))
        if _is_emptier(field, before, max_drop):
            usual = percent(_level([run.share for run in before]))
            found = f"{name} is filled in {percent(field.share)} of items, down from {usual}"
            yield Drift("filled", found, name)
        elif _has_collapsed(field, before, max_drop):
            alike = percent(field.commonest / field.sampled)
            differed = percent(before[-1].distinct / before[-1].sampled)
            found = f"{name} has one value in {alike} of items, where {differed} differed before"
            yield Drift("collapsed", found, name)
        elif _is_repeated(field, before):
            found = f"{name} has only {field.distinct} different values, where nearly all differed"
            yield Drift("collapsed", found, name)
        elif _has_moved_tenfold(field, before):
            usual_size = 10 ** _level([run.magnitude for run in before if run.numbers])
            found = (
                f"{name} is typically {10**field.magnitude:,.4g}, where it was {usual_size:,.4g}"
            )
            yield Drift("magnitude", found, name)


def _fewer_items(now: Profile, earlier: Sequence[Profile], max_drop: float) -> Iterator[Drift]:
    counts = {"": (now.items, [run.items for run in earlier])}
    for kind in earlier[-1].kinds:
        counts[f" of {kind}"] = now.kinds.get(kind, 0), [run.kinds.get(kind, 0) for run in earlier]
    for what, (count, before) in counts.items():
        if _is_fewer(count, before, max_drop) or (not what and _stopped_paging(now, earlier)):
            usual = round(_level(before))
            if count < (1 - max_drop) * usual:
                yield Drift("items", f"{count:,} items{what}, down from {usual:,}")
                return


def _is_fewer(count: int, before: Sequence[int], max_drop: float) -> bool:
    lowest = min(before[-_RANGE_RUNS:])
    if count >= lowest:
        return False
    # A history that swings widely still has a floor.
    recent = before[-_RANGE_RUNS:]
    is_level = len(recent) >= _AGREEING_RUNS and max(recent) <= 2 * lowest >= 2 * _LEAST_VALUES
    if (lowest >= _SMALL or is_level) and count < lowest * (1 - max_drop) ** 5:
        return True
    # Chance has no part in a count that is the same every night, unless a few events make it.
    is_constant = len(recent) >= _CONSTANT_RUNS and max(recent) == lowest >= _LEAST_CONSTANT
    if is_constant and 2 * count < lowest:
        return True
    margin = _COUNT_MARGIN
    if lowest < _SMALL:
        # Runs that hardly differ soon show that it is no feed.
        is_steady = max(before) <= lowest * 1.25
        margin = max(margin, _SMALL_COUNT_MARGIN / len(before) ** (1 if is_steady else 1 / 3))
    return _is_far_below(math.sqrt(count), list(map(math.sqrt, before)), margin)


def _stopped_paging(now: Profile, earlier: Sequence[Profile]) -> bool:
    """Whether a link that led every earlier run to several more pages is now found nowhere."""
    gone = [text for text, matched in now.selectors.items() if not matched and _leads_on(text)]
    is_usual = any(all(run.selectors.get(text) for run in earlier) for text in gone)
    lowest = min(run.items for run in earlier)
    if not is_usual or lowest < 2 * _LEAST_VALUES or now.items > lowest / 2:
        return False
    # A list that has really shrunk to one page seldom fills it. Each item may have a page too.
    last = earlier[-1]
    list_pages = last.pages - last.items if last.pages > last.items else last.pages
    return list_pages > 2 and now.items >= last.items / list_pages


def _leads_on(selector: str) -> bool:
    return selector.partition(":")[0].rpartition(".")[2] in ("next", "follow")


def _is_emptier(field: FieldProfile, before: Sequence[FieldProfile], max_drop: float) -> bool:
    shares = [run.share for run in before]
    lowest = min(shares[-_RANGE_RUNS:])
    if lowest < RARE or field.share >= min(lowest, (1 - max_drop) * _level(shares)):
        return False
    filled, of = sum(run.filled for run in before), sum(run.of for run in before)
    has_vanished = filled == of and not field.filled
    # A feed's only item today may well lack what the others had, but these are the same items.
    is_same_size = all(run.of == field.of for run in before[-_AGREEING_RUNS:])
    if has_vanished and is_same_size and len(before) >= _AGREEING_RUNS and filled >= _LEAST_VALUES:
        return True
    limit = _CHANCE_OF_VANISHING if has_vanished else _CHANCE
    # Runs see mostly the same items again, so many runs tell little more than a few.
    scale = min(1, 3 / len(before))
    if _chance_of_so_few(field, round(filled * scale), round(of * scale)) > limit:
        return False
    if not field.filled:
        return True
    # A field that many items lack, such as a discount, moves more than one that all have.
    margin = _SHARE_MARGIN if lowest > 0.9 else _PARTIAL_SHARE_MARGIN
    angles = [math.asin(math.sqrt(share)) for share in shares]
    return _is_far_below(math.asin(math.sqrt(field.share)), angles, margin)


def _has_collapsed(field: FieldProfile, before: Sequence[FieldProfile], max_drop: float) -> bool:
    telling = [run for run in before if run.sampled >= _LEAST_VALUES]
    if field.sampled < _LEAST_VALUES or not telling or not before[-1].sampled:
        return False
    differed = min(run.distinct / run.sampled for run in telling)
    alike = field.commonest / field.sampled
    # Prices repeat, as 9.99 does, but they are not all 0.
    were_numbers = all(run.numbers >= 0.9 * run.sampled and run.distinct > 2 for run in telling)
    are_zeros = were_numbers and field.numbers <= 0.1 * field.sampled
    if (differed >= 0.7 or are_zeros) and alike >= 0.9:
        return True
    # Part of a site may answer "Not found". Dates and prices come to be equal for good reasons.
    is_in_part = field.is_words and alike > max_drop and field.commonest >= 2 * _LEAST_VALUES
    return differed >= 0.95 and is_in_part


def _is_repeated(field: FieldProfile, before: Sequence[FieldProfile]) -> bool:
    """Whether a few texts fill a field, as when every page of a list shows the first one."""
    has_differed = all(run.distinct >= 0.95 * run.sampled > _LEAST_VALUES for run in before)
    is_telling = field.is_words and field.sampled >= 3 * _LEAST_VALUES
    return has_differed and is_telling and field.distinct <= field.sampled / 3


def _has_moved_tenfold(field: FieldProfile, before: Sequence[FieldProfile]) -> bool:
    telling = [run for run in before if run.numbers >= _LEAST_VALUES // 2]
    if field.numbers < _LEAST_VALUES // 2 or not telling:
        return False
    magnitudes, last = [run.magnitude for run in telling], telling[-1]
    recent = magnitudes[-_RANGE_RUNS:]
    move = abs(field.magnitude - _level(magnitudes))
    # The values also change a little by themselves, so eightfold counts as tenfold.
    if move < 0.9 or min(recent) <= field.magnitude <= max(recent):
        return False
    # The standard error of a difference of medians, from the wider of the two samples.
    deviation = 1.25 * max(field.deviation, last.deviation)
    error = deviation * math.sqrt(1 / field.numbers + 1 / last.numbers)
    fewest = min(field.numbers, last.numbers)
    return move > (4 + 20 / fewest) * error and move > 4 * _deviation(magnitudes)


def _is_far_below(value: float, before: Sequence[float], least_margin: float) -> bool:
    """Whether a value lies under the prediction interval of the earlier ones."""
    runs = len(before)
    # Wider while the deviation rests on few runs, as Student's t is.
    multiple = 3 + 8 / runs
    margin = multiple * _deviation(before) * math.sqrt(1 + 1 / min(runs, _LEVEL_RUNS))
    return value < _level(before) - max(margin, least_margin)


def _deviation(values: Sequence[float]) -> float:
    """Estimate the deviation from run to run, which a trend or one step hardly widens."""
    squares = [(after - value) ** 2 / 2 for value, after in pairwise(values)]
    return math.sqrt(sum(squares) / max(len(squares), 1))


def _level(values: Sequence[float]) -> float:
    recent = sorted(values[-_LEVEL_RUNS:])
    return (recent[len(recent) // 2] + recent[(len(recent) - 1) // 2]) / 2


def _chance_of_so_few(field: FieldProfile, filled_before: int, of_before: int) -> float:
    """Fisher's exact test: how likely so few are filled, if nothing has changed."""
    filled, total = field.filled + filled_before, field.of + of_before
    ways = _log_choose(total, field.of)
    chance = 0.0
    for count in range(field.filled, max(0, field.of - (total - filled)) - 1, -1):
        of_count = _log_choose(filled, count) + _log_choose(total - filled, field.of - count)
        term = math.exp(of_count - ways)
        chance += term
        if term <= chance * 1e-6:
            break
    return chance


def _log_choose(total: int, chosen: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)
