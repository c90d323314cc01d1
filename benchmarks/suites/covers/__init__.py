"""Covers beside scipy, scikit-learn, statsmodels and river, all with default settings and on one thread."""

import argparse
from collections.abc import Sequence

from threadpoolctl import threadpool_limits

from benchmarks.suites.covers import conditional, density, scaling, supervised

PARTS = {
    "density": density.tuned,
    "density-untuned": density.untuned,
    "density-speed": density.speed,
    "conditional": conditional.densities,
    "statsmodels": conditional.beside_statsmodels,
    "coverage": conditional.coverage,
    "forecasting": conditional.forecasting,
    "classification": supervised.classification,
    "sorted": supervised.sorted_by_class,
    "regression": supervised.regression,
    "clustering": supervised.clustering,
    "scaling": scaling.costs,
    "streaming": scaling.streaming,
}


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks covers", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (default: all)")
    parser.add_argument("--ring-picture", metavar="FILE", help="only draw the ring from 10^3 to 10^6 points")
    options = parser.parse_args(argv)
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    with threadpool_limits(1):
        if options.ring_picture:
            density.draw_ring(options.ring_picture)
            return
        scaling.warm_up()
        for name in options.parts or PARTS:
            print(f"## {name}\n")
            PARTS[name]()
