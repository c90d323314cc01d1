"""Draw a sequence from a model, or from the most probable tree of some data.

A model is what `ctwstat tree --json` prints, or JSON that maps contexts, most recent symbol first, to
probabilities: {"1": [0.9, 0.1], "00": [0.5, 0.5], "01": [0.2, 0.8]}.
"""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from ctwzip.cli.console import say
from ctwzip.cli.stat import arguments
from ctwzip.cli.stat.fitting import fit_tree, working
from ctwzip.cli.stat.report import Report
from ctwzip.errors import InputError
from ctwzip.readers.source import Source, load, naming

if TYPE_CHECKING:
    from ctwzip.tree import TreeModel

_CHUNK = 1 << 16


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "-n",
        "--length",
        type=arguments.count,
        default=1000,
        metavar="N",
        help="symbols to draw (default: 1000)",
    )
    arguments.add_seed_option(parser)
    arguments.add_model_options(parser)
    arguments.add_scheduler_option(parser)
    arguments.add_input_options(parser)


def run(options: Namespace) -> Report:
    source = load(options.file)
    is_model = options.format is None and source.data[:64].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
    with naming(source.name):
        model = _written_model(source, options) if is_model else _fitted_model(source, options)
    with working("Simulating"):
        symbols = model.simulate(options.length, options.seed)
    data = {"alphabet": model.alphabet, "seed": options.seed, "symbols": symbols}
    return Report(data, [_lines(symbols, model.alphabet)])


def _written_model(source: Source, options: Namespace) -> "TreeModel":
    from ctwzip.tree import TreeModel

    try:
        fields = json.loads(source.text)
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"the model is not valid JSON: {error}") from None
    return TreeModel.from_json(source.text) if "leaves" in fields else TreeModel(fields, options.alphabet)


def _fitted_model(source: Source, options: Namespace) -> "TreeModel":
    symbols = arguments.read_input(options, source)
    model = fit_tree(symbols, options).map_tree()
    say("ctwstat", f"{symbols.name}: read as {symbols.description}; drawing from its MAP tree, {model!r}")
    return model


def _lines(symbols: NDArray[Any], alphabet: tuple[Any, ...]) -> Iterator[str]:
    """One line if each label is a single character, or else a line for each symbol."""
    text_of = {label: str(label) for label in alphabet}
    chunks = (symbols[start : start + _CHUNK].tolist() for start in range(0, len(symbols), _CHUNK))
    if all(len(text) == 1 and text.isalnum() for text in text_of.values()):
        yield "".join("".join(map(text_of.__getitem__, chunk)) for chunk in chunks)
    else:
        for chunk in chunks:
            yield from map(text_of.__getitem__, chunk)
