"""Real values to bin numbers, and event times to counts, for `ctwzip.symbols`."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import timedelta
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ctwzip.errors import InputError, LimitError

MAX_BINS = 1 << 16
MAX_TIME_BINS = 1 << 30

Bins: TypeAlias = int | Iterable[float]


def bin_edges(reals: NDArray[np.float64], bins: Bins) -> tuple[float, ...]:
    """Edges from -inf to inf. Bin i holds the values from edges[i] up to, but without, edges[i + 1].

    A count gives bins that are filled as equally as ties allow. Three or more edges that span all the values
    are read as numpy reads them. Other edges are cut points, with an open bin at each end.
    """
    reals = reals[~np.isnan(reals)]
    if isinstance(bins, int | np.integer):
        if not 2 <= bins <= MAX_BINS:
            raise InputError(f"the number of bins must be from 2 to {MAX_BINS:,}, not {bins}")
        if not len(reals):
            raise InputError("there are no values to put in bins")
        reals.sort()
        cuts = reals[np.arange(1, bins) * len(reals) // bins]
        # A cut at the least value would leave its bin empty: it moves up to the next value.
        above_least = reals[reals > reals[0]]
        cuts = np.unique(np.maximum(cuts, above_least[0])) if len(above_least) else above_least
    else:
        cuts = np.atleast_1d(real_values(list(bins) if isinstance(bins, Iterable) else []))
        if not len(cuts) or np.isnan(cuts).any() or not (cuts[:-1] < cuts[1:]).all():
            raise InputError("bins must be a whole number, or edges that rise")
        if len(cuts) >= 3 and ((cuts[0] <= reals) & (reals <= cuts[-1])).all():
            cuts = cuts[1:-1]
    return (-np.inf, *cuts[np.isfinite(cuts)].tolist(), np.inf)


def bin_values(reals: NDArray[np.float64], edges: tuple[float, ...]) -> NDArray[Any]:
    """The number of each value's bin, and NaN for a missing value."""
    numbers = np.searchsorted(edges[1:-1], reals, side="right")
    return np.where(np.isnan(reals), np.nan, numbers) if np.isnan(reals).any() else numbers


def count_events(times: Any, width: Any, marks: Collection[Any] = ()) -> NDArray[np.unsignedinteger]:
    """The events in each bin, from the first event to the last. Edges are multiples of `width`.

    Missing values may pad the end of `times`, as they do where trials of unequal length share a table.
    """
    if isinstance(width, timedelta | np.timedelta64):
        times, width = _microseconds(times), np.timedelta64(width) / np.timedelta64(1, "us")
    if not isinstance(width, int | float | np.number) or not 0 < width < np.inf:
        raise InputError(f"the bin width must be a positive number or a timedelta, not {width!r}")
    places = real_values(times, marks) / width
    places = places[: np.flatnonzero(~np.isnan(places)).max(initial=-1) + 1]
    if not np.isfinite(places).all():
        raise InputError("an event time is missing or infinite")
    if not len(places):
        return np.empty(0, np.uint8)
    # 0.003 / 0.001 falls just short of 3, and belongs in bin 3.
    places = np.floor(places + 4 * np.spacing(np.abs(places)))
    span = places.max() - places.min() + 1
    if span > MAX_TIME_BINS:
        raise LimitError(
            f"this bin width gives {span:.3g} bins, past the limit of {MAX_TIME_BINS:,}: widen it"
        )
    filled, events = np.unique((places - places.min()).astype(np.int64), return_counts=True)
    counts = np.zeros(int(span), np.min_scalar_type(events.max()))
    counts[filled] = events
    return counts


def _microseconds(times: Any) -> NDArray[np.float64]:
    moments = np.asarray(times)
    if moments.dtype.kind == "O":
        seconds = [
            time.total_seconds() if isinstance(time, timedelta) else time.timestamp() for time in times
        ]
        return np.asarray(np.round(np.array(seconds) * 1e6), np.float64)
    if moments.dtype.kind not in "mM":
        raise InputError("the event times are plain numbers: give the bin width as a number in their unit")
    spans = moments - np.datetime64(0, "s") if moments.dtype.kind == "M" else moments
    return np.asarray(spans / np.timedelta64(1, "us"))


def is_missing(value: Any) -> bool:
    """Whether a value is None, an empty string, NaN, or one of pandas' missing values."""
    try:
        return value is None or bool(value != value) or (isinstance(value, str) and not value)
    except TypeError:  # pandas.NA has no truth value.
        return True


def real_values(values: Any, marks: Collection[Any] = ()) -> NDArray[np.float64]:
    """The values as floats, with NaN for those that are missing or are among the `marks`."""
    if not isinstance(values, np.ndarray):
        values = [np.nan if is_missing(value) or (marks and value in marks) else value for value in values]
    elif values.dtype.kind in "mM":
        raise InputError("these are event times: give the bin width (bin_width) as a timedelta")
    try:
        reals = np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"only numbers can be put in bins: {error}") from error
    for mark in marks:
        with suppress(TypeError, ValueError):  # A mark that is no number is not among them.
            reals = np.where(reals == float(mark), np.nan, reals)
    return reals
