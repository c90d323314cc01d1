"""How well a tree predicted some data."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctwzip.errors import InputError
from ctwzip.symbols import Symbols
from ctwzip.tree.learner import Outputs


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Arrays and lists have an item for each value of the input, its sequences taken end to end."""

    log_loss: float  # Nats for each scored symbol.
    zero_one_loss: float  # The share of scored symbols that were not the likeliest.
    n_scored: int
    missing: int
    code_lengths: NDArray[np.float64]  # Bits; NaN where a value is missing or is context only.
    distributions: NDArray[np.float64] | None  # [position, symbol], if asked for; NaN where missing.
    guesses: Symbols  # The likeliest symbols.

    @classmethod
    def of(cls, symbols: Symbols, outputs: Outputs, distributions: bool) -> "Evaluation":
        scored = ~np.isnan(outputs.chances)
        count = int(np.count_nonzero(scored))
        if not count:
            raise InputError("no symbol has a full context before it: give more data, or a smaller depth")
        bits = code_lengths(symbols, outputs)
        guesses = replace(symbols, codes=outputs.guesses)
        return cls(
            log_loss=float(np.nansum(bits)) * math.log(2) / count,
            zero_one_loss=int(np.count_nonzero((guesses.codes != symbols.codes) & scored)) / count,
            n_scored=count,
            missing=symbols.missing,
            code_lengths=bits,
            distributions=symbols.spread(outputs.distributions, np.nan) if distributions else None,
            guesses=guesses,
        )

    @property
    def predictions(self) -> list[Any]:
        """The likeliest symbol at each position, in the users' labels; None where a value is missing."""
        return self.guesses.labels()

    def __repr__(self) -> str:
        losses = f"log_loss={self.log_loss:.4f} nats, zero_one_loss={self.zero_one_loss:.4f}"
        return f"Evaluation({losses}, n_scored={self.n_scored:,})"


def code_lengths(symbols: Symbols, outputs: Outputs) -> NDArray[np.float64]:
    return symbols.spread(0.0 - np.log2(outputs.chances), np.nan)
