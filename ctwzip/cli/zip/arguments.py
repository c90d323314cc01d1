"""The command line, with the habits of xz and zstd."""

import argparse
import re
from enum import Enum, auto
from typing import NoReturn

import ctwzip
from ctwzip.archive.models import DEFAULT_LEVEL, LEVELS, MODEL_NAMES
from ctwzip.cli.zip.messages import PROGRAM
from ctwzip.errors import InputError

STANDARD_STREAM = "-"
_UNITS = {"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30}


class Action(Enum):
    COMPRESS = auto()
    DECOMPRESS = auto()
    TEST = auto()
    LIST = auto()


class Options(argparse.Namespace):
    files: list[str]
    action: Action
    recover: bool
    output: str | None
    remove: bool | None  # None if neither --rm nor --keep is given.
    force: bool
    recursive: bool
    level: int
    model: str
    depth: int | None
    block_size: int | None
    threads: int
    scheduler: str | None
    quiet: int
    verbose: int

    @property
    def verbosity(self) -> int:
        return self.verbose - self.quiet

    @property
    def names_outputs(self) -> bool:
        """Whether each file's output is named after it."""
        return self.output is None and self.action in (Action.COMPRESS, Action.DECOMPRESS)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {PROGRAM} --help)")


def parse(arguments: list[str]) -> Options:
    parser = _parser()
    # Intermixed parsing forgets a "--", so what follows one is kept from it.
    end = arguments.index("--") if "--" in arguments else len(arguments)
    options = parser.parse_intermixed_args(arguments[:end], Options())
    options.files = [*options.files, *arguments[end + 1 :]] or [STANDARD_STREAM]
    if options.recover and options.action not in (Action.DECOMPRESS, Action.TEST):
        parser.error("--recover needs -d or -t")
    if options.depth is not None and options.model != "exact":
        parser.error("--depth needs --model exact")
    if options.output not in (None, STANDARD_STREAM):
        if options.action in (Action.TEST, Action.LIST):
            parser.error("-t and -l write no file, so they take no -o")
        if len(options.files) > 1 or options.recursive:
            parser.error("-o takes one input; -c joins several")
    return options


def _parser() -> _Parser:
    parser = _Parser(
        PROGRAM,
        usage="%(prog)s [OPTION]... [FILE]...",
        description="Compress each FILE to FILE.ctw, or back, by Context Tree Weighting. "
        "With no FILE, or with -, read standard input and write standard output.",
        epilog="The exit status is 0, or 1 after an error, or 2 if a file was skipped.",
    )
    parser.add_argument("files", nargs="*", help=argparse.SUPPRESS)
    parser.add_argument("-V", "--version", action="version", version=f"{PROGRAM} {ctwzip.__version__}")
    parser.add_argument(
        "-q", "--quiet", action="count", default=0, help="no warnings or bar; twice: no errors"
    )
    parser.add_argument("-v", "--verbose", action="count", default=0, help="report on each file")
    _add_actions(parser.add_argument_group("action"))
    _add_file_options(parser.add_argument_group("files"))
    _add_coding_options(parser.add_argument_group("coding"))
    parser.set_defaults(action=Action.COMPRESS, level=DEFAULT_LEVEL)
    return parser


def _choice(group: argparse._ArgumentGroup, flags: str, option: str, value: object, text: str) -> None:
    """A flag that sets an option. The last one given wins."""
    group.add_argument(*flags.split(), dest=option, action="store_const", const=value, help=text)


def _add_actions(group: argparse._ArgumentGroup) -> None:
    _choice(group, "-z --compress", "action", Action.COMPRESS, "compress (the default)")
    _choice(group, "-d --decompress", "action", Action.DECOMPRESS, "decompress")
    _choice(group, "-t --test", "action", Action.TEST, "decode and check, writing nothing")
    _choice(group, "-l --list", "action", Action.LIST, "show sizes; with -v, of each block")
    group.add_argument("--recover", action="store_true", help="with -d: write each block that is intact")


def _add_file_options(group: argparse._ArgumentGroup) -> None:
    _choice(group, "-c --stdout", "output", STANDARD_STREAM, "write to standard output")
    group.add_argument("-o", "--output", metavar="FILE", help="write to FILE")
    _choice(group, "-k --keep", "remove", False, "keep the input (the default), and follow symbolic links")
    _choice(group, "--rm", "remove", True, "remove the input once the output is on disk")
    group.add_argument(
        "-f", "--force", action="store_true", help="replace outputs, and follow symbolic links"
    )
    group.add_argument("-r", "--recursive", action="store_true", help="take the files within directories")


def _add_coding_options(group: argparse._ArgumentGroup) -> None:
    _choice(
        group,
        "-1 --fast",
        "level",
        min(LEVELS),
        f"the fastest of levels -1 to -9; -{DEFAULT_LEVEL} by default",
    )
    for level in LEVELS[1:-1]:
        _choice(group, f"-{level}", "level", level, argparse.SUPPRESS)
    _choice(group, "-9 --best", "level", max(LEVELS), "the smallest")
    group.add_argument(
        "--model", choices=MODEL_NAMES, default="bytes", help="exact: the Bayesian context tree"
    )
    group.add_argument(
        "--depth", type=_count, metavar="D", help="of the exact tree; by default from the data"
    )
    group.add_argument("--block-size", type=_size, metavar="SIZE", help="smaller blocks, such as 512K or 4M")
    group.add_argument(
        "-T",
        "--threads",
        type=_count,
        default=0,
        metavar="N",
        help="0, the default: all that cores and memory allow",
    )
    group.add_argument("--scheduler", metavar="ADDRESS", help="code the blocks on this Dask cluster")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, 0 or more")
    return int(text)


def _size(text: str) -> int:
    match = re.fullmatch(r"([1-9]\d*)([KMG]?)(?:I?B)?", text.upper())
    if match is None:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size, such as 512K or 4M")
    return int(match[1]) * _UNITS[match[2]]
