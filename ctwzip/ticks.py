"""How a model reports its progress."""

from collections.abc import Callable

# Called between slices of work with the count of further symbols done. It may raise to cancel.
Tick = Callable[[int], object]


def no_tick(count: int) -> None:
    """The tick of a caller that does not follow the progress."""
