"""Predict the next symbol of a sequence, or score the predictions of held-out data."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ctwzip.analysis.series import part
from ctwzip.cli.stat import arguments
from ctwzip.cli.stat.fitting import depth_fact, fit_tree, working
from ctwzip.cli.stat.report import Block, Report, facts, table
from ctwzip.errors import InputError
from ctwzip.readers import FileSymbols
from ctwzip.symbols import Symbols, to_symbols

if TYPE_CHECKING:
    from ctwzip.tree import ContextTree, Evaluation

_SYMBOLS_SHOWN = 20


def add_arguments(parser: ArgumentParser) -> None:
    held_out = parser.add_mutually_exclusive_group().add_argument
    held_out("--holdout", type=_amount, metavar="N", help="score the last N symbols, or a share such as 0.1")
    held_out("--test", metavar="FILE", help="score another file, which is read as the first is")
    parser.add_argument("--frozen", action="store_true", help="do not learn from held-out symbols in turn")
    parser.add_argument(
        "--each", action="store_true", help="list each held-out symbol, its guess and its cost"
    )
    arguments.add_model_options(parser)
    arguments.add_scheduler_option(parser)
    arguments.add_input_options(parser)


def run(options: Namespace) -> Report:
    if options.holdout is None and options.test is None and (options.frozen or options.each):
        raise InputError("--frozen and --each are about held-out data: give --holdout or --test")
    symbols = arguments.read_input(options)
    training, held_out, about = _divide(symbols, options)
    tree = fit_tree(training, options, generous=False)
    if not tree.n_scored:
        raise InputError(f"{symbols.name}: no symbol has {tree.depth:,} before it: give a smaller depth")
    about = arguments.input_facts(symbols) | about | {"Depth": depth_fact(tree.depth, options)}
    data: dict[str, Any] = {
        "depth": tree.depth,
        "alphabet": tree.alphabet,
        "input": arguments.input_data(symbols),
    }
    if held_out is None:
        return _next_symbol(tree, data, about)
    continues = options.test is None and len(training) not in symbols.bounds
    with working("Predicting"):
        result = tree.evaluate(held_out, learn=not options.frozen, continues=continues)
    data["n_trained"] = about["Trained on"] = len(training)
    return _scores(result, held_out, options, data, about)


def _next_symbol(tree: "ContextTree", data: dict[str, Any], about: dict[str, object]) -> Report:
    chances = tree.predict_proba()
    order = np.argsort(-chances, kind="stable")
    rows = [(str(tree.alphabet[code]), chances[code]) for code in order[:_SYMBOLS_SHOWN]]
    if len(rest := order[_SYMBOLS_SHOWN:]):
        rows.append((f"the other {len(rest):,}", chances[rest].sum()))
    data = {"prediction": tree.alphabet[order[0]], "probabilities": chances} | data
    return Report(data, [facts(about), table(("Next symbol", "Probability"), rows, decimals=6)])


def _scores(
    result: "Evaluation",
    held_out: Symbols,
    options: Namespace,
    data: dict[str, Any],
    about: dict[str, object],
) -> Report:
    bits = result.log_loss / np.log(2)
    losses = {"log_loss": result.log_loss, "bits": bits, "zero_one_loss": result.zero_one_loss}
    data = losses | {"n_scored": result.n_scored} | data
    about |= {
        "Scored": f"{result.n_scored:,}, {'frozen' if options.frozen else 'learning each in turn'}",
        "Log-loss": f"{bits:.6f} bits ({result.log_loss:.6f} nats) a symbol",
        "0-1 loss": f"{result.zero_one_loss:.6f}",
    }
    blocks: list[Block] = [facts(about)]
    if options.each:
        labels, guesses = held_out.labels(), result.predictions
        data["each"] = {"symbols": labels, "predictions": guesses, "bits": result.code_lengths}
        costs = (None if cost != cost else cost for cost in result.code_lengths.tolist())
        rows = zip(range(1, len(labels) + 1), labels, guesses, costs, strict=True)
        blocks.append(table(("Position", "Symbol", "Guess", "Bits"), rows, decimals=4))
    return Report(data, blocks)


def _divide(symbols: FileSymbols, options: Namespace) -> tuple[Symbols, Symbols | None, dict[str, object]]:
    """The training data, any held-out data, and facts about the latter."""
    if options.test is not None:
        test = arguments.read_input(options, options.test, bins=symbols.edges)
        known = {str(label): label for label in symbols.alphabet}  # One file's "0" is the other's 0.
        test = replace(test, alphabet=tuple(known.get(str(label), label) for label in test.alphabet))
        alphabet = tuple(dict.fromkeys(symbols.alphabet + test.alphabet))
        about: dict[str, object] = {"Test": f"{test.name}, read as {test.description}"}
        return to_symbols(symbols, alphabet), to_symbols(test, alphabet), about
    if options.holdout is None:
        return symbols, None, {}
    size = round(options.holdout * len(symbols)) if options.holdout < 1 else int(options.holdout)
    if not 0 < size < len(symbols):
        raise InputError(f"{symbols.name}: cannot hold out {size:,} of its {len(symbols):,} symbols")
    cut = len(symbols) - size
    return part(symbols, 0, cut), part(symbols, cut, len(symbols)), {}


def _amount(text: str) -> float:
    amount = float(text.removesuffix("%")) / 100 if text.endswith("%") else float(text.replace(",", ""))
    if not (0 < amount < 1 or (amount >= 1 and amount.is_integer() and not text.endswith("%"))):
        raise ArgumentTypeError(f"expected a number of symbols, or a share between 0 and 1, not {text!r}")
    return amount
