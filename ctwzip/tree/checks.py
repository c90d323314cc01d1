"""Checks of the arguments that the posterior's summaries share."""

from numbers import Real

import numpy as np

from ctwzip.errors import InputError, LimitError

Seed = int | np.random.Generator


def check_count(count: int, what: str, limit: int | None = None, least: int = 1) -> int:
    if not isinstance(count, int | np.integer) or count < least:
        raise InputError(f"the number of {what} must be a whole number from {least} up, not {count!r}")
    if limit is not None and count > limit:
        raise LimitError(f"{count:,} {what} are past the limit of {limit:,}")
    return int(count)


def central_quantiles(credibility: float) -> tuple[float, float]:
    """Where a central credible interval starts and ends."""
    if not (isinstance(credibility, Real) and 0 < float(credibility) < 1):
        raise InputError(
            f"the credibility must lie strictly between 0 and 1, such as 0.95, not {credibility!r}"
        )
    return (1 - credibility) / 2, (1 + credibility) / 2


def generator(seed: Seed) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError) as error:
        raise InputError(f"the seed must be a whole number from 0 up, not {seed!r}") from error
