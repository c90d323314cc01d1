"""Seeded synthetic real-valued data, each with its true density.

>>> rows = RING.sample(1000, seed=0)
>>> rows.shape, round(float(-RING.log_density(rows).mean()), 1)
((1000, 2), 0.9)
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Source:
    """A distribution of rows. A conditional one gives the density of the last column given the rest."""

    name: str
    draw: Callable[[np.random.Generator, int], Floats]
    log_density: Callable[[Floats], Floats]

    def sample(self, count: int, seed: int) -> Floats:
        return self.draw(np.random.default_rng(seed), count)


def mixture(name: str, weights: Sequence[float], parts: Sequence[Any]) -> Source:
    """A mixture of frozen scipy distributions."""

    def draw(random: np.random.Generator, count: int) -> Floats:
        choices = np.array([part.rvs(size=count, random_state=random).reshape(count, -1) for part in parts])
        return choices[random.choice(len(parts), count, p=weights), np.arange(count)]

    def log_density(rows: Floats) -> Floats:
        terms = np.array([np.ravel(part.logpdf(rows)) for part in parts])
        return special.logsumexp(terms + np.log(weights)[:, None], axis=0)

    return Source(name, draw, log_density)


def gaussian_mixture(dimensions: int, components: int, seed: int) -> Source:
    """Equally likely Gaussians with means drawn from N(0, 4 I) and random full covariances."""
    random = np.random.default_rng(seed)
    means = random.normal(0, 2, (components, dimensions))
    shapes = random.normal(0, dimensions**-0.5, (components, dimensions, dimensions))
    parts = [
        stats.multivariate_normal(mean, shape @ shape.T + 0.1 * np.eye(dimensions))
        for mean, shape in zip(means, shapes, strict=True)
    ]
    return mixture(f"{dimensions}-D mixture", [1 / components] * components, parts)


def regression(name: str, features: int, law: Callable[[Floats], Any]) -> Source:
    """Uniform features on (0, 1), and a target whose scipy distribution `law` makes from them."""

    def draw(random: np.random.Generator, count: int) -> Floats:
        x = random.random((count, features))
        return np.column_stack([x, law(x).rvs(size=count, random_state=random)])

    return Source(name, draw, lambda rows: law(rows[:, :-1]).logpdf(rows[:, -1]))


_RING_NOISE = 0.1


def _draw_ring(random: np.random.Generator, count: int) -> Floats:
    angle = random.uniform(0, 2 * np.pi, count)
    return np.column_stack([np.cos(angle), np.sin(angle)]) + random.normal(0, _RING_NOISE, (count, 2))


def _ring_log_density(rows: Floats) -> Floats:
    radius, variance = np.hypot(*rows.T), _RING_NOISE**2
    return np.log(special.i0e(radius / variance) / (2 * np.pi * variance)) - (radius - 1) ** 2 / (
        2 * variance
    )


def _ring_conditional_log_density(rows: Floats) -> Floats:
    # The midpoint rule is exact to rounding for a smooth periodic function.
    centres = np.cos((np.arange(100) + 0.5) * np.pi / 100)
    marginal = stats.norm.pdf(rows[:, :1], centres, _RING_NOISE).mean(axis=1)
    return _ring_log_density(rows) - np.log(marginal)


def _draw_banana(random: np.random.Generator, count: int) -> Floats:
    x = random.normal(size=count)
    return np.column_stack([x, random.normal(x**2, 0.3)])


def _banana_log_density(rows: Floats) -> Floats:
    return stats.norm.logpdf(rows[:, 0]) + stats.norm.logpdf(rows[:, 1], rows[:, 0] ** 2, 0.3)


def _sine(x: Floats) -> Any:
    return stats.norm(np.sin(4 * np.pi * x[:, 0]), 0.05 + 0.4 * x[:, 0])


SMOOTH = mixture("smooth", [0.5, 0.3, 0.2], [stats.norm(-2, 1), stats.norm(1.5, 0.5), stats.norm(4, 1.5)])
SPIKY = mixture(
    "spiky",
    [0.3, 0.25, 0.2, 0.25],
    [stats.uniform(0, 1), stats.uniform(2.1, 0.3), stats.norm(0.7, 0.005), stats.expon(3, 0.7)],
)
RING = Source("ring", _draw_ring, _ring_log_density)
MIXTURE_8D = gaussian_mixture(dimensions=8, components=4, seed=0)
CLAW = mixture("claw", [0.5] + [0.1] * 5, [stats.norm(), *(stats.norm(i / 2 - 1, 0.1) for i in range(5))])
LOGNORMAL = mixture("lognormal", [1.0], [stats.lognorm(1.5)])
CAUCHY = mixture("Cauchy", [1.0], [stats.cauchy()])
BANANA = Source("banana", _draw_banana, _banana_log_density)
MIXTURE_4D = gaussian_mixture(dimensions=4, components=6, seed=1)

SINE = regression("sine", 1, _sine)
NOISY_SINE = regression("sine, 4 noise features", 5, _sine)
CONDITIONAL_RING = Source("ring", _draw_ring, _ring_conditional_log_density)
SKEWED = regression("skewed", 2, lambda x: stats.gamma(2, 3 * x[:, 0], 0.2 + x[:, 1]))
STEP = regression("step, t noise", 3, lambda x: stats.t(3, 2.0 * (x[:, 0] > 0.5) + x[:, 1], 0.2))


def threshold_autoregression(count: int, seed: int) -> tuple[Floats, Floats]:
    """A series whose linear regime is set by the sign of its last value, and each value's log-density."""
    noise = np.random.default_rng(seed).normal(0, 0.5, count)
    series, last, before = np.empty(count), 0.0, 0.0
    for i in range(count):
        mean = 0.6 + 0.7 * last - 0.2 * before if last < 0 else 0.4 - 0.8 * last + 0.3 * before
        series[i] = mean + noise[i]
        last, before = series[i], last
    return series, stats.norm.logpdf(noise, 0, 0.5)
