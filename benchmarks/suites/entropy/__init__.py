"""Entropy estimates against known rates, the coverage of their intervals, and the samplers' speed."""

import argparse
from functools import partial

import numpy as np

from benchmarks.measure import print_table, timed
from benchmarks.suites.entropy import peers
from benchmarks.suites.tree import MILLION, public_sequence, vlmc_seconds
from corpora.sources import BIASED_DIE, DNA, HIDDEN_MARKOV, SPIKE_TRAIN, TERNARY_CHAIN
from ctwzip import ContextTree, entropy_rate

SOURCES = {
    "Independent": BIASED_DIE,
    "Ternary chain": TERNARY_CHAIN,
    "Spike train": SPIKE_TRAIN,
    "Hidden Markov": HIDDEN_MARKOV,
}
TRIALS = {10**3: 100, 10**4: 100, 10**5: 20, 10**6: 5}
ORDERS = range(25)
ORDERS_SHOWN = 1, 3, 6


def _trial(source, length: int, seed: int) -> tuple[list[float], bool]:
    """Every estimate from one sample, and whether the posterior's interval holds the truth."""
    data, size = source.sample(length, seed), source.alphabet_size
    posterior = entropy_rate(data, "posterior", seed=seed)
    ours = [entropy_rate(data, method, depth=posterior.depth).bits for method in ("map", "ctw")]
    theirs = peers.lempel_ziv(data, size), peers.xz(data, size), *peers.plug_ins(data, size, ORDERS)
    return [posterior.bits, *ours, *theirs], posterior.interval[0] <= source.bits <= posterior.interval[1]


def accuracy(options: argparse.Namespace) -> None:
    errors, ratios = [], []
    for name, source in SOURCES.items():
        for length in options.lengths:
            trials = options.trials or TRIALS.get(length, 20)
            estimates, covered = zip(*(_trial(source, length, seed) for seed in range(trials)), strict=True)
            misses = 1000 * (np.array(estimates) - source.bits)
            bias, rmse = misses.mean(axis=0), np.sqrt((misses**2).mean(axis=0))
            cells = [f"{spread:.1f} ({mean:+.1f})" for spread, mean in zip(rmse, bias, strict=True)]
            best = int(rmse[5:].argmin())
            plug_ins = [cells[5 + order] for order in (*ORDERS_SHOWN, best)]
            errors.append((name, f"{length:,}", *cells[:5], *plug_ins))
            against = f"{rmse[0] / rmse[3]:.2f}", f"{rmse[0] / rmse[5 + best]:.2f}"
            ratios.append((name, f"{length:,}", *against, best, f"{sum(covered)} of {trials}"))
    print("RMSE (bias), in thousandths of a bit\n")
    plug_ins = [*(f"Plug-in {order}" for order in ORDERS_SHOWN), "Best plug-in"]
    print_table(["Source", "n", "posterior", "map", "ctw", "Lempel-Ziv", "xz", *plug_ins], errors)
    against = "RMSE over Lempel-Ziv's", "Over the best plug-in's"
    print_table(["Source", "n", *against, "Its order", "95% interval holds the rate"], ratios)


def coverage(options: argparse.Namespace) -> None:
    """On sources from the prior, given their depth and with the depth chosen from the data."""
    rows, trials = [], options.trials or 200
    for size, depth, length in (2, 5, 1000), (3, 5, 1000):
        hits = np.zeros(2)
        for seed, source in enumerate(ContextTree(depth, alphabet=size).sample_trees(trials, prior=True)):
            data = source.simulate(length, seed)
            for column, given in enumerate([depth, None]):
                rate = entropy_rate(data, "posterior", depth=given, alphabet=size, draws=400, seed=seed)
                hits[column] += rate.interval[0] <= source.entropy_rate_bits <= rate.interval[1]
        rows.append((size, depth, f"{length:,}", *(f"{count / trials:.1%}" for count in hits)))
    print_table(["Symbols", "D", "n", "Covered, D given", "Covered, D chosen"], rows)


def speed(_: argparse.Namespace) -> None:
    pewee, sp500, spikes = (
        public_sequence("pewee.txt"),
        public_sequence("sp500.txt"),
        SPIKE_TRAIN.sample(MILLION),
    )
    posterior, works = partial(entropy_rate, method="posterior"), {}
    if pewee is not None and sp500 is not None:
        prices = partial(ContextTree(260, 0.95).fit, sp500)
        works = {
            "Pewee, D = 10: 1,000 entropy draws": lambda: posterior(pewee, depth=10),
            "Pewee, D = 10: 1,000 trees": lambda: ContextTree(10).fit(pewee).sample_trees(1000),
            "S&P 500, D = 260: 10^6 MCMC steps and their summary": lambda: prices().mcmc(MILLION).mass,
            "the same, with 10^6 Gibbs draws of one law": lambda: (
                prices().mcmc(MILLION).laws_after("3" * 260)
            ),
            "S&P 500, D = 260: the order's posterior": lambda: prices().order_posterior(),
        }
    works |= {
        "10^6 spikes, D = 130: the order's posterior": lambda: ContextTree(130).fit(spikes).order_posterior(),
        "10^6 spikes, D = 130: 100 entropy draws": lambda: posterior(spikes, depth=130, draws=100),
    }
    theirs, rows = vlmc_seconds(DNA.sample(MILLION), 10)[1], []
    for name, work in works.items():
        seconds = timed(work, repeats=3)[1]
        rows.append((name, f"{seconds * 1e3:,.0f}", f"{seconds / theirs:.2f}"))
    print_table(["Work, with its fit", "ms", f"Over vlmc's {theirs * 1e3:,.0f} ms"], rows)


def main(argv: list[str]) -> None:
    parts = {"accuracy": accuracy, "coverage": coverage, "speed": speed}
    parser = argparse.ArgumentParser(prog="python -m benchmarks entropy", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="the tables to make")
    parser.add_argument("--lengths", nargs="+", type=int, default=TRIALS, help="of the samples")
    parser.add_argument("--trials", type=int, help="samples for each row (default: fewer of the long ones)")
    options = parser.parse_args(argv)
    for name in options.only:
        parts[name](options)
