"""A byte model that has learnt some examples, and scores other data against them."""

from collections.abc import Sequence
from dataclasses import replace
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from ctwzip.bytemodel.levels import LEVELS
from ctwzip.errors import LimitError

_MOST_BYTES = 60 << 20  # Of the examples, and of the data scored: the match model's places have 27 bits.


def _check_size(size: int) -> None:
    if size > _MOST_BYTES:
        raise LimitError(
            f"the byte model learns or scores at most {_MOST_BYTES:,} bytes at once: got {size:,}"
        )


class Primed:
    """Code lengths under a model of `examples`. Scoring teaches it nothing.

    >>> english = Primed([np.frombuffer(b"the cat sat on the mat " * 9, np.uint8)])
    >>> bits = [english.code_length(np.frombuffer(text, np.uint8)) for text in (b"the mat", b"xq zvkw")]
    >>> bits[0] < bits[1] / 2
    True
    """

    def __init__(self, examples: Sequence[NDArray[np.uint8]], level: int = 6) -> None:
        from ctwzip.bytemodel.choosing import plain_settings
        from ctwzip.bytemodel.machine import Machine
        from ctwzip.bytemodel.survey import Content
        from ctwzip.coder import Encoder

        data = np.concatenate([np.empty(0, np.uint8), *examples])
        _check_size(len(data))
        # One description for all data, so that the code lengths of different models compare.
        settings = replace(plain_settings(Content("binary"), LEVELS[level], len(data)), streams=1, skip=0)
        self._machine, self._learnt, self._lock = Machine(settings, len(data)), len(data), Lock()
        self._machine.encode(data, Encoder())
        self._arguments = [data], level

    def __reduce__(self) -> tuple[type["Primed"], tuple[object, ...]]:
        """A pickle holds the examples, which are far smaller than the tables."""
        return Primed, self._arguments

    def code_length(self, data: NDArray[np.uint8]) -> float:
        """In bits."""
        from ctwzip.coder import Encoder

        _check_size(len(data))
        encoder = Encoder()
        with self._lock:
            self._machine.freeze(self._learnt, len(data))
            self._machine.encode(data, encoder, start=self._learnt)
        return encoder.bits
