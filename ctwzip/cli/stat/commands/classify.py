"""Tell which class of example files each file, or each of its sequences, is most like.

If any example is prose or binary, all files are compared as bytes.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import numpy as np

from ctwzip.cli.stat import arguments
from ctwzip.cli.stat.fitting import working
from ctwzip.cli.stat.report import Report, facts, listing, table
from ctwzip.errors import InputError
from ctwzip.readers.detect import detect_format
from ctwzip.readers.source import Source, load, naming


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "files", nargs="+", metavar="FILE", help="what to classify, also as .gz or .ctw; - for standard input"
    )
    add(
        "-e",
        "--example",
        action="append",
        required=True,
        metavar="[LABEL=]PATH",
        help="a file of one class, or a folder of them; the label is by default its name (repeat for each)",
    )
    add("--whole", action="store_true", help="one answer for each file, even one of several sequences")
    add(
        "--level",
        type=int,
        choices=range(1, 10),
        default=6,
        metavar="1-9",
        help="the byte model's compression level (default: 6)",
    )
    arguments.add_model_options(parser)
    arguments.add_input_options(parser, file=False)


def run(options: Namespace) -> Report:
    if isinstance(options.bins, int):
        raise InputError("every file must be put in the same bins: give their edges, as in --bins=-1,0,1")
    labelled = [(label, load(path)) for label, paths in map(_labelled, options.example) for path in paths]
    labels, sources = [label for label, _ in labelled], [source for _, source in labelled]
    unknown = [load(file) for file in options.files]
    as_bytes = any(_holds_bytes(source, options) for source in sources)

    def read(source: Source) -> Any:
        if as_bytes and not source.data:
            raise InputError(f"{source.name}: there is no data")
        return source.data if as_bytes else arguments.read_input(options, source)

    examples, items = [*map(read, sources)], [*map(read, unknown)]
    from ctwzip.analysis.recognition import SequenceClassifier, posterior_of

    classifier = SequenceClassifier(depth=options.depth, beta=options.beta, level=options.level)
    with working("Learning"):
        classifier.fit(examples, labels)
    classes, results = classifier.classes_.tolist(), []
    with working("Classifying", len(items)) as advance:
        for source, item in zip(unknown, items, strict=True):
            with naming(source.name):
                bits = classifier.code_lengths([item] if as_bytes or options.whole else item)
            ranked, chances = np.sort(bits), posterior_of(bits)
            results += [
                {
                    "file": source.name,
                    "sequence": index + 1 if len(bits) > 1 else None,
                    "label": classes[row.argmin()] if row.any() else None,
                    "probability": chances[index].max(),
                    "bits_ahead": ranked[index, 1] - ranked[index, 0],
                    "probabilities": chances[index],
                    "bits": row,
                }
                for index, row in enumerate(bits)
            ]
            advance(1)

    shown = {"file": "File", "sequence": "Sequence", "label": "Class", "probability": "Probability"}
    shown |= {"bits_ahead": "Bits ahead"}
    if len(results) == len(items):
        del shown["sequence"]
    rows = ([result[key] for key in shown] for result in results)
    about = {"Classes": listing(classes), "Example files": len(examples), "Model": classifier.model_}
    data = {"results": results, "classes": classes, "model": classifier.model_}
    return Report(data, [facts(about), table([*shown.values()], rows, decimals=3)])


def _labelled(text: str) -> tuple[str, list[Path]]:
    label, _, name = ("", "", text) if Path(text).exists() or "=" not in text else text.partition("=")
    path = Path(name).expanduser()
    if not path.is_dir():
        return label or path.name.partition(".")[0] or path.name, [path]
    inside = (each for each in sorted(path.rglob("*")) if each.is_file() and each.stat().st_size)
    files = [each for each in inside if not any(part[0] == "." for part in each.relative_to(path).parts)]
    if not files:
        raise InputError(f"{path}: the folder has no files")
    return label or path.resolve().name, files


def _holds_bytes(source: Source, options: Namespace) -> bool:
    if options.format or options.column or options.bins or options.bin_width or not source.data:
        return bool(options.format == "bytes")
    with naming(source.name):
        return detect_format(source, False) == "bytes"
