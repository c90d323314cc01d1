"""ctwzip beside the compressors that are installed: size, speed both ways and peak memory.

Each runs on one thread, and each round trip is verified. Speeds are MB of content a CPU second. They leave
out the start of Python, for ctwzip and PPMd, and the column "With start-up" puts it back in.
"""

import argparse
import json
import os
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path
from subprocess import CalledProcessError

from benchmarks.measure import run
from benchmarks.suites.compress import report
from benchmarks.suites.compress.contenders import (
    PEERS,
    Contender,
    RoundTripError,
    Trip,
    ctwzip_at,
    round_trip,
)
from benchmarks.suites.compress.scenarios import SCENARIOS

_PUBLIC_CORPORA = ["calgary", "canterbury", "large", "silesia"]


def main(argv: list[str]) -> None:
    options = _parser().parse_args(argv)
    ours = [ctwzip_at(level) for level in options.levels]
    peers = [PEERS[name] for name in options.peers if PEERS[name].installed]
    trips: list[Trip] = []
    with tempfile.TemporaryDirectory() as scratch:
        corpora = _corpora(options, Path(scratch))
        for contender in ours:  # Fill the compile cache. The start-up scenario times that.
            round_trip(contender, "", Path(__file__))
        for corpus, files in corpora.items():
            found = [trip for contender in ours + peers for trip in _trips(contender, corpus, files)]
            report.print_corpus(corpus, found, options.by_file)
            trips += found
        for name, scenario in SCENARIOS.items():
            for level in options.levels if name in options.scenarios else []:
                print(f"Level {level}:\n")
                scenario(Path(tempfile.mkdtemp(dir=scratch)), level)
    if options.json:
        options.json.write_text(json.dumps([asdict(trip) for trip in trips], indent=1))
    if options.plot:
        report.plot(trips, options.plot)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks compress", description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="your own files or folders")
    parser.add_argument("--corpora", nargs="+", choices=[*_PUBLIC_CORPORA, "artificial", "generated"])
    parser.add_argument("--levels", nargs="*", type=int, choices=range(1, 10), default=[6])
    parser.add_argument(
        "--peers", nargs="*", choices=PEERS, default=list(PEERS), help="default: all installed"
    )
    parser.add_argument("--scenarios", nargs="+", choices=SCENARIOS, default=[], help="time ctwzip alone")
    parser.add_argument("--seed", type=int, default=99, help="of the generated corpus")
    parser.add_argument("--by-file", action="store_true", help="also show each file's size")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write each round trip's figures")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw size against speed")
    return parser


def _corpora(options: argparse.Namespace, scratch: Path) -> dict[str, list[Path]]:
    corpora = {"your files": _files(options.paths)} if options.paths else {}
    public = os.environ.get("CTWZIP_CORPORA")
    default = [] if options.paths or options.scenarios else _PUBLIC_CORPORA if public else ["generated"]
    for name in options.corpora or default:
        if name == "generated":
            run([sys.executable, "-m", "corpora", "generate", scratch / name, "--seed", options.seed])
        elif not public:
            sys.exit("run python -m corpora fetch DIR, and set CTWZIP_CORPORA to DIR")
        corpora[name] = _files([scratch / name if name == "generated" else Path(public, "corpora", name)])
    return corpora


def _files(paths: list[Path]) -> list[Path]:
    files = []
    for path in paths:
        if not (found := [file for file in [path, *sorted(path.rglob("*"))] if file.is_file()]):
            sys.exit(f"{path}: no file there")
        files += found
    return files


def _trips(contender: Contender, corpus: str, files: list[Path]) -> list[Trip]:
    """None at all if one fails, since a total over fewer files would flatter it."""
    trips = []
    for file in files:
        try:
            trips.append(round_trip(contender, corpus, file))
        except (RoundTripError, CalledProcessError, FileNotFoundError) as error:
            print(f"**{contender.name} failed on {file.name}, and is left out: {error}**\n")
            return []
    return trips
