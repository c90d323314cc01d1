"""The experiments and the known results of Bayesian context trees."""

import argparse
from pathlib import Path

from benchmarks.suites.experiments import examples, theorems
from ctwzip.plot.canvas import save


def main(argv: list[str]) -> None:
    parts = {
        part.__name__: part
        for part in (
            examples.ternary,
            examples.octal,
            examples.sp500,
            examples.spikes,
            theorems.convergence,
            theorems.normality,
        )
    }
    parser = argparse.ArgumentParser(prog="python -m benchmarks experiments", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="the experiments to run")
    parser.add_argument("--plots", type=Path, metavar="FOLDER", help="write their pictures there")
    options = parser.parse_args(argv)
    if options.plots:
        options.plots.mkdir(parents=True, exist_ok=True)
    for name in options.only:
        print(f"## {parts[name].__doc__}\n")
        pictures = parts[name]() or {}
        for title, draw in pictures.items() if options.plots else ():
            save(draw(), options.plots / f"{name}-{title}.png")
