"""The accuracy of change points, anomalies, recognition, causality and filtering."""

import argparse
from importlib import import_module

PARTS = ("changes", "anomalies", "recognition", "causality", "filtering")


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks applications", description=__doc__)
    parser.add_argument("part", nargs="?", choices=PARTS, help="by default, all of them")
    chosen = parser.parse_args(arguments).part
    for part in [chosen] if chosen else PARTS:
        import_module(f"{__name__}.{part}").main()
