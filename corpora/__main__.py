"""`python -m corpora generate DIR` writes synthetic files. `python -m corpora fetch DIR` gets public ones."""

import argparse
import sys
from pathlib import Path

from corpora.fetcher import FetchError, fetch, manifest
from corpora.generators import GENERATORS


def _generate(options: argparse.Namespace) -> None:
    options.folder.mkdir(parents=True, exist_ok=True)
    for name, generate in GENERATORS.items():
        (options.folder / name).write_bytes(generate(options.size, options.seed))


def _fetch(options: argparse.Namespace) -> None:
    try:
        for entry in manifest():
            print(fetch(entry, options.folder))
    except FetchError as error:
        sys.exit(f"corpora: {error}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m corpora")
    commands = parser.add_subparsers(required=True)
    generating = commands.add_parser("generate", help="write one seeded file of each kind")
    generating.add_argument("folder", type=Path)
    generating.add_argument("--seed", type=int, default=0)
    generating.add_argument("--size", type=int, default=1_000_000, help="bytes in a file (default: 1000000)")
    generating.set_defaults(action=_generate)
    fetching = commands.add_parser("fetch", help="download the public corpora; then set CTWZIP_CORPORA")
    fetching.add_argument("folder", type=Path)
    fetching.set_defaults(action=_fetch)
    arguments = parser.parse_args()
    arguments.action(arguments)
