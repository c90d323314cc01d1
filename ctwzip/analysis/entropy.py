"""The entropy rate of a sequence, from a code length, from the most probable model, or as a posterior."""

import math
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctwzip import bytemodel
from ctwzip.analysis.series import part
from ctwzip.binning import Bins
from ctwzip.errors import InputError, LimitError
from ctwzip.readers import FileSymbols
from ctwzip.symbols import Alphabet, Symbols, to_symbols
from ctwzip.ticks import no_tick
from ctwzip.tree import ContextTree, choose_depth, sampling
from ctwzip.tree.checks import Seed, central_quantiles, check_count, generator
from ctwzip.tree.prior import check_settings
from ctwzip.tree.rates import Rates, drawn_rates

METHODS = "ctw", "map", "posterior"
CONTEXT_TREE, MAP_TREE, BYTE_MODEL = "context tree", "MAP tree", "byte model"

MIN_SCORED = 10  # With fewer symbols than this, any figure would be the prior's.
LARGE_ALPHABET = 17  # From this size on the exact tree learns slowly, and the byte model is tried too.

_MOST_DISTINCT = 0.9
_FIRST_PREFIX = 64
_PILOT_DRAWS = 4
_ABOVE_THE_BOUND = 1.02
_SIMULATION_ERROR = 0.25  # Bits, over the root of the data's length: well inside the posterior's own spread.


@dataclass(frozen=True)
class EntropyRate:
    """An estimate, in `bits` for each symbol, and what it rests on."""

    bits: float
    method: str
    model: str  # "context tree", "MAP tree" or "byte model".
    depth: int | None  # None for the byte model.
    n: int  # The symbols in the data.
    n_scored: int  # Those that had `depth` symbols before them.
    missing: int
    alphabet: tuple[Any, ...]

    @property
    def nats(self) -> float:
        return self.bits * math.log(2)

    def __repr__(self) -> str:
        facts = [*self._figures(), f"model={self.model!r}"]
        facts += [f"depth={self.depth}"] * (self.depth is not None)
        facts += [f"n={self.n:,}", f"symbols={len(self.alphabet):,}"]
        facts += [f"missing={self.missing:,}"] * bool(self.missing)
        return f"{type(self).__name__}({', '.join(facts)})"

    def _figures(self) -> list[str]:
        return [f"bits={self.bits:.4f}"]


@dataclass(frozen=True, repr=False)
class EntropyPosterior(EntropyRate):
    """The rates of chains drawn from the posterior, whose mean is `bits`. Every figure is in bits."""

    std: float
    interval: tuple[float, float]  # Central, holding `credibility` of the draws.
    credibility: float
    draws: NDArray[np.float64] = field(compare=False)
    simulated: int  # How many of the rates were simulated rather than solved for.
    simulation_error: float  # The largest standard error among those; 0 if there are none.

    def _figures(self) -> list[str]:
        low, high = self.interval
        return [*super()._figures(), f"std={self.std:.4f}", f"interval=({low:.4f}, {high:.4f})"]


@dataclass(frozen=True, eq=False)
class RunningEntropyRate:
    """`bits[i]` is the mean code length of the first `n[i]` scored symbols. It ends at `final.bits`."""

    n: NDArray[np.int64] = field(repr=False)
    bits: NDArray[np.float64] = field(repr=False)
    final: EntropyRate

    @property
    def nats(self) -> NDArray[np.float64]:
        return self.bits * math.log(2)


def entropy_rate(
    data: Any,
    method: str = "ctw",
    *,
    depth: int | None = None,
    beta: float | None = None,
    alphabet: Alphabet | None = None,
    bins: Bins | None = None,
    bin_width: Any = None,
    draws: int = 1000,
    credibility: float = 0.95,
    seed: Seed = 0,
    executor: Executor | None = None,
    threads: int | None = None,
    progress: Callable[[int], None] | None = None,
) -> EntropyRate:
    """Estimate the entropy rate of one sequence, or of several from one source.

    The `method` "ctw" is the code length for each symbol, and "map" is the exact rate of the most probable
    tree. "posterior" gives an `EntropyPosterior` of so many `draws`, and an interval of this `credibility`.

    `depth` is chosen from the data unless it is given. Where it is chosen, the first two methods also put
    bytes and large alphabets through the byte model, and return the lower figure. `progress` is called with
    each count of further symbols done, or of draws. The other arguments are those of `ContextTree`.

    >>> entropy_rate("aab" * 1000)
    EntropyRate(bits=0.0065, model='context tree', depth=2, n=3,000, symbols=2)
    """
    if method not in METHODS:
        raise InputError(f"there is no method {method!r}, only {', '.join(METHODS)}")
    draws, rng = check_count(draws, "draws", sampling.MAX_DRAWS, least=2), generator(seed)
    central_quantiles(credibility)
    check_settings(depth or 0, beta)
    symbols = to_symbols(data, alphabet, bins=bins, bin_width=bin_width)
    if len(symbols) and len(symbols.alphabet) == 1:
        constant = _result(symbols, 0.0, method, CONTEXT_TREE, 0, len(symbols))
        certain = Rates(np.zeros(draws), np.full(draws, np.nan))
        return _summary(constant, certain, credibility) if method == "posterior" else constant
    _require_enough(symbols, 0)
    if not (symbols.stated or is_bytes(data)):
        _require_recurrence(symbols)
    tree = ContextTree(choose_depth(symbols, beta) if depth is None else depth, beta)
    _require_enough(symbols, tree.depth)
    large = depth is None and (suits_byte_model(data) or suits_byte_model(symbols))
    fit_is_the_work = method != "posterior" and not large
    tree.fit(symbols, executor=executor, threads=threads, progress=progress if fit_is_the_work else None)
    if method == "posterior":
        if large:
            _require_credible_posterior(tree, symbols)
        return _summary(
            _from_code_length(tree, symbols), _posterior_rates(tree, draws, rng, progress), credibility
        )
    estimate = _from_map_tree(tree, symbols) if method == "map" else _from_code_length(tree, symbols)
    if large:
        bits = _byte_model_bits(symbols, len(symbols), progress)
        if bits < estimate.bits:
            return _result(symbols, bits, method, BYTE_MODEL, None, len(symbols))
    return estimate


def running_entropy_rate(data: Any, *, points: int = 200, **options: Any) -> RunningEntropyRate:
    """The code-length estimate as the data grows, at up to `points` sizes that are evenly spaced in the log.

    `options` are those of `entropy_rate`, and the model is the one that it picks for all the data. The byte
    model gives a point for each halving of the data.

    >>> running = running_entropy_rate("aab" * 1000, points=3)
    >>> running.n.tolist(), running.bits.round(2).tolist()
    ([1, 55, 2998], [1.0, 0.2, 0.01])
    """
    check_count(points, "points", least=2)
    if options.pop("method", "ctw") != "ctw":
        raise InputError("the running estimate is a code length: its method is 'ctw'")
    reading = {name: options.pop(name, None) for name in ("alphabet", "bins", "bin_width")}
    symbols = to_symbols(data, **reading)
    final = entropy_rate(data, **reading, **options) if is_bytes(data) else entropy_rate(symbols, **options)
    if final.depth is None:
        halvings = range(min(points, (final.n // _FIRST_PREFIX).bit_length()) - 1, 0, -1)
        sizes = [final.n >> halving for halving in halvings]
        bits = [_byte_model_bits(symbols, size, options.get("progress")) for size in sizes]
        return RunningEntropyRate(np.array([*sizes, final.n]), np.array([*bits, final.bits]), final)
    counts = np.unique(np.geomspace(1, final.n_scored, points).round().astype(np.int64))
    lengths = ContextTree(final.depth, options.get("beta"), symbols.alphabet).code_lengths(symbols)
    return RunningEntropyRate(counts, np.cumsum(lengths[~np.isnan(lengths)])[counts - 1] / counts, final)


def suits_byte_model(data: Any) -> bool:
    """Whether the data is bytes, or `Symbols` of a large alphabet."""
    return is_bytes(data) or (isinstance(data, Symbols) and len(data.alphabet) >= LARGE_ALPHABET)


def is_bytes(data: Any) -> bool:
    """Whether the data is a string of bytes, or a file that was read as one."""
    return isinstance(data, bytes | bytearray | memoryview) or (
        isinstance(data, FileSymbols) and data.format == "bytes"
    )


def _from_code_length(tree: ContextTree, symbols: Symbols) -> EntropyRate:
    return _result(symbols, tree.code_length / tree.n_scored, "ctw", CONTEXT_TREE, tree.depth, tree.n_scored)


def _from_map_tree(tree: ContextTree, symbols: Symbols) -> EntropyRate:
    model = tree.map_tree()
    try:
        bits = model.entropy_rate_bits
    except LimitError:  # Too many states to solve for: the data itself says how often each leaf occurs.
        laws = model.probabilities
        bits = float(model.totals @ -(laws * np.log2(laws)).sum(axis=1)) / tree.n_scored
    return _result(symbols, bits, "map", MAP_TREE, tree.depth, tree.n_scored)


def _posterior_rates(
    tree: ContextTree, count: int, rng: np.random.Generator, progress: Callable[[int], None] | None
) -> Rates:
    draws = sampling.draws(tree.state.tree, tree.state.prior, tree.state.scores, rng, blind=False)
    return drawn_rates(draws, count, _SIMULATION_ERROR / math.sqrt(tree.n_scored), rng, progress)


def _require_credible_posterior(tree: ContextTree, symbols: Symbols) -> None:
    """On many symbols the prior can outweigh the data. It shows, since a code length bounds the rate."""
    bound = min(tree.code_length / tree.n_scored, _byte_model_bits(symbols, len(symbols), None))
    least = _posterior_rates(tree, _PILOT_DRAWS, generator(0), None).bits.min()
    if least > _ABOVE_THE_BOUND * bound:
        raise InputError(
            f"on these {len(symbols.alphabet):,} symbols the posterior would mislead: "
            f"it lies near {least:.2f} bits, yet the data can be coded in {bound:.2f}. "
            "Use the method 'ctw', or give a depth to insist"
        )


def _summary(basis: EntropyRate, rates: Rates, credibility: float) -> EntropyPosterior:
    low, high = np.quantile(rates.bits, central_quantiles(credibility)).tolist()
    errors = rates.errors[~np.isnan(rates.errors)]
    return EntropyPosterior(
        **vars(replace(basis, bits=float(rates.bits.mean()), method="posterior")),
        std=float(rates.bits.std(ddof=1)),
        interval=(low, high),
        credibility=credibility,
        draws=rates.bits,
        simulated=len(errors),
        simulation_error=float(errors.max(initial=0)),
    )


def _result(
    symbols: Symbols, bits: float, method: str, model: str, depth: int | None, n_scored: int
) -> EntropyRate:
    return EntropyRate(bits, method, model, depth, len(symbols), n_scored, symbols.missing, symbols.alphabet)


def _require_enough(symbols: Symbols, depth: int) -> None:
    scored = int(np.maximum(np.diff(symbols.bounds) - depth, 0).sum())
    if scored < MIN_SCORED:
        which = f" with {depth:,} before them" if depth else ""
        raise InputError(
            f"the data is too short to estimate an entropy rate: it takes {MIN_SCORED} symbols{which}, "
            f"and there are {scored}" + ": give a smaller depth" * bool(depth)
        )


def _require_recurrence(symbols: Symbols) -> None:
    """Where nearly every symbol is new, the size of the alphabet found would be all that is measured."""
    if len(symbols.alphabet) > _MOST_DISTINCT * len(symbols):
        raise InputError(
            f"the data is too short to estimate an entropy rate: {len(symbols.alphabet):,} of its "
            f"{len(symbols):,} symbols differ. Give bins for measurements, or else state the alphabet"
        )


def _byte_model_bits(symbols: Symbols, count: int, progress: Callable[[int], None] | None) -> float:
    """The byte model's code length for each of the first `count` symbols."""
    data = _as_bytes(_shuffled_runs(part(symbols, 0, count)), symbols.alphabet)
    tick = (lambda done: progress(done * count // len(data))) if progress else no_tick
    return bytemodel.code_length(data, tick=tick) / count


def _shuffled_runs(symbols: Symbols) -> NDArray[Any]:
    """The byte model knows no breaks. With the runs in a random order, one says nothing of the next."""
    if len(symbols.origins) < 2:
        return symbols.codes
    order = generator(0).permutation(len(symbols.origins))
    lengths = np.diff(symbols.bounds)[order]
    shifts = symbols.bounds[order] - (lengths.cumsum() - lengths)
    return np.asarray(symbols.codes[np.arange(len(symbols)) + np.repeat(shifts, lengths)])


def _as_bytes(codes: NDArray[Any], alphabet: tuple[Any, ...]) -> NDArray[np.uint8]:
    """Bytes as they were and characters as UTF-8, which the model is tuned for. Other labels as codes."""
    if all(type(label) is int and 0 <= label < 256 for label in alphabet):
        return np.asarray(np.array(alphabet, np.uint8)[codes])
    if all(isinstance(label, str) and len(label) == 1 for label in alphabet):
        points = np.array([ord(label) for label in alphabet], "<u4")[codes]
        text = points.tobytes().decode("utf-32-le", "surrogatepass")
        return np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8)
    return codes.astype(codes.dtype.newbyteorder(">")).view(np.uint8)
