"""Run one benchmark. Each is a module or package in `benchmarks.suites` with a `main(argv)`."""

import argparse
import pkgutil
from importlib import import_module

from benchmarks import suites

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Run one benchmark.")
    parser.add_argument("name", choices=[module.name for module in pkgutil.iter_modules(suites.__path__)])
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="see NAME --help")
    options = parser.parse_args()
    import_module(f"benchmarks.suites.{options.name}").main(options.arguments)
