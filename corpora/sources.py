"""Seeded sources of symbols whose entropy rates are known. None of this uses ctwzip.

Each has `alphabet_size`, `bits` (its entropy rate, a symbol) and `sample(length, seed)`.
"""

from bisect import bisect
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import NDArray

Sample = NDArray[np.uint8]


def _entropy(probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    """Bits, along the last axis."""
    return -(probabilities * np.log2(np.where(probabilities > 0, probabilities, 1))).sum(axis=-1)


def _stationary(transitions: NDArray[np.float64]) -> NDArray[np.float64]:
    values, vectors = np.linalg.eig(transitions.T)
    vector = vectors[:, np.argmin(abs(values - 1))].real
    return vector / vector.sum()


@dataclass(frozen=True)
class Independent:
    probabilities: tuple[float, ...]

    @property
    def alphabet_size(self) -> int:
        return len(self.probabilities)

    @property
    def bits(self) -> float:
        return float(_entropy(np.array(self.probabilities)))

    def sample(self, length: int, seed: int = 0) -> Sample:
        rng = np.random.default_rng(seed)
        return rng.choice(self.alphabet_size, length, p=self.probabilities).astype(np.uint8)


@dataclass(frozen=True)
class Chain:
    """A short-memory chain. `leaves` maps contexts (digits, most recent first) to the next symbol's law."""

    leaves: dict[str, tuple[float, ...]]

    @property
    def alphabet_size(self) -> int:
        return len(next(iter(self.leaves.values())))

    @cached_property
    def _laws(self) -> NDArray[np.float64]:
        """A row for each full-length context, read as a number whose first digit is the most recent."""
        order = max(1, *map(len, self.leaves))
        contexts = map("".join, product("0123456789"[: self.alphabet_size], repeat=order))
        return np.array(
            [
                next(law for leaf, law in self.leaves.items() if context.startswith(leaf))
                for context in contexts
            ]
        )

    @cached_property
    def bits(self) -> float:
        states, size = self._laws.shape
        transitions = np.zeros((states, states))
        for state, symbol in product(range(states), range(size)):
            transitions[state, (symbol * states + state) // size] = self._laws[state, symbol]
        return float(_stationary(transitions) @ _entropy(self._laws))

    def sample(self, length: int, seed: int = 0) -> Sample:
        states, size = self._laws.shape
        thresholds = self._laws.cumsum(axis=1)[:, :-1].tolist()
        burn_in, state, symbols = 1000, 0, bytearray()
        for draw in np.random.default_rng(seed).random(burn_in + length).tolist():
            symbols.append(bisect(thresholds[state], draw))
            state = (symbols[-1] * states + state) // size
        return np.frombuffer(symbols, np.uint8)[burn_in:]


@dataclass(frozen=True)
class Renewal:
    """A spike train: silent for `refractory` bins after a spike, then ever more likely to fire.

    The chance of a spike rises in a straight line to `peak` over `recovery` bins, and stays there.
    """

    peak: float
    refractory: int
    recovery: int
    alphabet_size = 2

    @cached_property
    def hazard(self) -> NDArray[np.float64]:
        """The chance of a spike after 0, 1, 2, ... silent bins, until a longer silence is negligible."""
        silence = np.arange(self.refractory + self.recovery + int(40 / self.peak))
        return self.peak * np.clip((silence - self.refractory + 1) / (self.recovery + 1), 0, 1)

    @cached_property
    def _gaps(self) -> NDArray[np.float64]:
        """The chance that spikes are 1, 2, 3, ... bins apart."""
        return self.hazard * np.append(1, np.cumprod(1 - self.hazard)[:-1])

    @property
    def spike_rate(self) -> float:
        return float(1 / (self._gaps @ np.arange(1, len(self._gaps) + 1)))

    @property
    def bits(self) -> float:
        return float(_entropy(self._gaps)) * self.spike_rate

    def sample(self, length: int, seed: int = 0) -> Sample:
        rng = np.random.default_rng(seed)
        train, time = np.zeros(length, np.uint8), -len(self._gaps)
        while time < length:
            times = time + np.cumsum(1 + rng.choice(len(self._gaps), 1 << 12, p=self._gaps))
            train[times[(times >= 0) & (times < length)]] = 1
            time = times[-1]
        return train


@dataclass(frozen=True)
class NoisyChain:
    """A hidden Markov source: a binary chain that flips with chance `flip`, misread with chance `noise`."""

    flip: float
    noise: float
    alphabet_size = 2

    @cached_property
    def bits(self) -> float:
        """The entropy of a symbol given the 20 before it, which falls to the rate geometrically."""
        move = np.array([[1 - self.flip, self.flip], [self.flip, 1 - self.flip]])
        misread = np.array([self.noise, 1 - self.noise])
        joint, shorter = np.full((1, 2), 0.5), np.empty(0)
        for _ in range(21):
            shorter, joint = joint, np.concatenate([joint @ move * misread, joint @ move * misread[::-1]])
        return float(_entropy(joint.sum(axis=1)) - _entropy(shorter.sum(axis=1)))

    def sample_with_states(self, length: int, seed: int = 0) -> tuple[Sample, Sample]:
        """What is observed, and the hidden chain."""
        rng = np.random.default_rng(seed)
        states = ((rng.integers(2) + np.cumsum(rng.random(length) < self.flip)) % 2).astype(np.uint8)
        return states ^ (rng.random(length) < self.noise), states

    def sample(self, length: int, seed: int = 0) -> Sample:
        return self.sample_with_states(length, seed)[0]


def random_chain(alphabet_size: int, order: int, seed: int = 0, concentration: float = 1.0) -> Chain:
    """A full chain of this order, each law drawn from a symmetric Dirichlet."""
    rng = np.random.default_rng(seed)
    contexts = map("".join, product("0123456789"[:alphabet_size], repeat=order))
    return Chain({context: tuple(rng.dirichlet([concentration] * alphabet_size)) for context in contexts})


# The fifth-order example of Kontoyiannis and others, "Bayesian Context Trees".
TERNARY_CHAIN = Chain(
    {
        "1": (0.4, 0.4, 0.2),
        "2": (0.2, 0.4, 0.4),
        "00": (0.4, 0.2, 0.4),
        "01": (0.3, 0.6, 0.1),
        "022": (0.5, 0.3, 0.2),
        "0212": (0.1, 0.3, 0.6),
        "0211": (0.05, 0.25, 0.7),
        "0210": (0.35, 0.55, 0.1),
        "0202": (0.1, 0.2, 0.7),
        "0201": (0.8, 0.05, 0.15),
        "02002": (0.7, 0.2, 0.1),
        "02001": (0.1, 0.1, 0.8),
        "02000": (0.3, 0.45, 0.25),
    }
)
SPIKE_TRAIN = Renewal(peak=0.027, refractory=3, recovery=20)  # 2% ones.
HIDDEN_MARKOV = NoisyChain(flip=0.05, noise=0.2)
BIASED_DIE = Independent((0.5, 0.25, 0.15, 0.1))
DNA = random_chain(4, order=3, concentration=20)  # Nearly 2 bits a base, as in a genome.
