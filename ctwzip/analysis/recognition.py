"""Recognition: a sequence belongs to the class whose model codes it in the fewest bits."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ctwzip import bytemodel
from ctwzip.analysis.entropy import BYTE_MODEL, CONTEXT_TREE, LARGE_ALPHABET, is_bytes
from ctwzip.analysis.series import Vocabulary, joined
from ctwzip.bytemodel.levels import LEVELS
from ctwzip.errors import InputError
from ctwzip.symbols import Alphabet, Symbols, alphabet_labels, to_symbols
from ctwzip.tree import ContextTree, choose_depth
from ctwzip.tree.nodes import known_context
from ctwzip.tree.prior import check_settings
from ctwzip.workers import ordered_map

MODELS = ("auto", "tree", "bytes")

_BYTES = bytes | bytearray | memoryview
_MOST_RESIDUES = 27  # Letters of one case and no spaces, as in proteins, are no prose.


class SequenceClassifier:
    """Learns a model of each class, and compares their code lengths. The classes are equally likely a priori.

    An example is one sequence, as `ContextTree.fit` takes it. The `model` "tree" is the exact tree, to a
    `depth` chosen for each class unless it is given; "bytes" is the byte model at a compression `level`; and
    "auto" takes bytes and prose to the byte model.

    >>> classifier = SequenceClassifier().fit(["ab" * 50, "aabb" * 25], ["quick", "slow"])
    >>> classifier.predict(["babababa", "abbaabba"]).tolist()
    ['quick', 'slow']
    """

    def __init__(
        self,
        model: str = "auto",
        *,
        depth: int | None = None,
        beta: float | None = None,
        alphabet: Alphabet | None = None,
        level: int = 6,
    ) -> None:
        if model not in MODELS:
            raise InputError(f"there is no model {model!r}, only {', '.join(MODELS)}")
        if level not in LEVELS:
            raise InputError(f"the level must be from {min(LEVELS)} to {max(LEVELS)}, not {level!r}")
        check_settings(0 if depth is None else depth, beta)
        tree_settings = any(setting is not None for setting in (depth, beta, alphabet))
        if tree_settings and model == "bytes":
            raise InputError("a depth, a beta and an alphabet are for the tree, not for the byte model")
        self._model = "tree" if tree_settings else model
        self._depth, self._beta, self._alphabet, self._level = depth, beta, alphabet, level
        self._bits: Callable[[list[Any]], NDArray[np.float64]] | None = None

    def fit(self, examples: Iterable[Any], labels: Iterable[Hashable]) -> Self:
        """Sets `classes_`, the sorted labels, and `model_`, which is "context tree" or "byte model"."""
        examples, labels = _listed(examples), list(labels)
        if len(examples) != len(labels):
            raise InputError(f"there are {len(examples):,} examples and {len(labels):,} labels")
        classes = alphabet_labels(set(labels), least=0)
        if len(classes) < 2:
            raise InputError(f"it takes examples of two classes or more, not {len(classes)}")
        groups: dict[Hashable, list[Any]] = {label: [] for label in classes}
        for example, label in zip(examples, labels, strict=True):
            groups[label].append(example)
        for label, group in groups.items():
            if not any(map(len, group)):
                raise InputError(f"the examples of {label!r} are empty")
        if self._model == "bytes" or (self._model == "auto" and _are_text_or_bytes(examples)):
            primed = ordered_map(self._primed, groups.values())
            self.model_, self._bits = BYTE_MODEL, partial(_byte_model_bits, list(primed))
        else:
            vocabulary = self._vocabulary(examples)
            trees = [self._tree(vocabulary, group) for group in groups.values()]
            self.model_, self._bits = CONTEXT_TREE, partial(_tree_bits, vocabulary, trees)
        alike = len({type(label) for label in classes}) == 1 and np.isscalar(classes[0])
        self.classes_ = np.array(classes) if alike else np.fromiter(classes, object)
        return self

    def code_lengths(self, examples: Iterable[Any] | Symbols) -> NDArray[np.float64]:
        """[example, class]: in bits. Of one `Symbols`, such as a file's, each sequence is an example."""
        if self._bits is None:
            raise InputError("the classifier has seen no examples: fit it first")
        if isinstance(examples, Symbols) and self.model_ == CONTEXT_TREE:
            return self._bits([examples])
        listed = [examples] if isinstance(examples, Symbols) else _listed(examples)
        if not listed:
            return np.empty((0, len(self.classes_)))
        bits = self._bits(listed)
        if len(bits) > len(listed):
            counts = [len(each.lengths) if isinstance(each, Symbols) else 1 for each in listed]
            if sum(counts) != len(bits):
                raise InputError("each example must be one sequence")
            bits = np.add.reduceat(bits, np.cumsum([0, *counts[:-1]]))
        return bits

    def predict_proba(self, examples: Iterable[Any] | Symbols) -> NDArray[np.float64]:
        """[example, class]: the posterior, in the order of `classes_`."""
        return posterior_of(self.code_lengths(examples))

    def predict(self, examples: Iterable[Any] | Symbols) -> NDArray[Any]:
        """The likeliest class of each example. One with no symbols has none, and is an error."""
        bits = self.code_lengths(examples)
        for index in np.flatnonzero(~bits.any(axis=1))[:1]:
            raise InputError(f"example {index:,} (from 0) has no symbols to classify")
        return np.asarray(self.classes_[bits.argmin(axis=1)])

    def score(self, examples: Iterable[Any] | Symbols, labels: Iterable[Hashable]) -> float:
        """The share of the examples that are given their labels."""
        guesses, labels = self.predict(examples).tolist(), list(labels)
        if not labels or len(guesses) != len(labels):
            raise InputError(f"there are {len(guesses):,} examples and {len(labels):,} labels")
        return sum(guess == label for guess, label in zip(guesses, labels, strict=True)) / len(labels)

    def _primed(self, group: list[Any]) -> bytemodel.Primed:
        return bytemodel.Primed([_as_bytes(example) for example in group], self._level)

    def _vocabulary(self, examples: list[Any]) -> Vocabulary:
        if self._alphabet is not None:
            return Vocabulary(alphabet_labels(self._alphabet), stated=True)
        strings = "".join(example for example in examples if isinstance(example, str))
        others = (example for example in examples if not isinstance(example, str))
        alphabets = (to_symbols(data).alphabet for data in (strings, *others))
        labels = {str(label): label for alphabet in alphabets for label in alphabet}  # "0" and 0 are one.
        if not labels:
            raise InputError("every value of the examples is missing")
        return Vocabulary(alphabet_labels(labels.values()), stated=False)

    def _tree(self, vocabulary: Vocabulary, group: list[Any]) -> ContextTree:
        symbols, beta = joined([vocabulary.read(each) for each in group]), self._beta or vocabulary.beta
        depth = choose_depth(symbols, beta) if self._depth is None else self._depth
        tree = ContextTree(depth, beta).fit(symbols)
        if not tree.n_scored:
            raise InputError(
                f"no symbol of a class has {depth} before it: give more data, or a smaller depth"
            )
        return tree


def posterior_of(bits: NDArray[np.float64]) -> NDArray[np.float64]:
    """The chances of equally likely classes, from a row of their code lengths for each example."""
    odds = np.exp2(bits.min(axis=1, keepdims=True) - bits)
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def _listed(examples: Iterable[Any]) -> list[Any]:
    if isinstance(examples, str | _BYTES) or not isinstance(examples, Iterable):
        raise InputError("give a list of examples, even for one")
    listed = list(examples.to_numpy() if hasattr(examples, "to_numpy") else examples)
    for index, example in enumerate(listed):
        if not hasattr(example, "__len__"):
            raise InputError(f"example {index:,} (from 0) is {example!r}, and no sequence")
    return listed


def _are_text_or_bytes(examples: Sequence[Any]) -> bool:
    if any(map(is_bytes, examples)):
        return True
    if not all(isinstance(example, str) for example in examples):
        return False
    letters = set().union(*examples)
    return len(letters) > _MOST_RESIDUES or (len(letters) >= LARGE_ALPHABET and " " in letters)


def _as_bytes(example: Any) -> NDArray[np.uint8]:
    if isinstance(example, str | _BYTES):
        content = example.encode("utf-8", "surrogatepass") if isinstance(example, str) else bytes(example)
        return np.frombuffer(content, np.uint8)
    try:
        return np.asarray(to_symbols(example, 256).codes, np.uint8)
    except InputError:
        raise InputError("the byte model takes bytes, strings, or whole numbers from 0 to 255") from None


def _byte_model_bits(models: list[bytemodel.Primed], examples: list[Any]) -> NDArray[np.float64]:
    pieces = [_as_bytes(example) for example in examples]

    def column(model: bytemodel.Primed) -> list[float]:
        return [model.code_length(piece) if len(piece) else 0.0 for piece in pieces]

    return np.column_stack(list(ordered_map(column, models)))


def _tree_bits(vocabulary: Vocabulary, trees: list[ContextTree], examples: list[Any]) -> NDArray[np.float64]:
    """A row for each sequence of the examples."""
    symbols = joined([vocabulary.read(example) for example in examples])
    owners = np.searchsorted(np.cumsum(symbols.lengths), symbols.origins, "right")

    def column(tree: ContextTree) -> NDArray[np.float64]:
        by_run = np.add.reduceat(-np.log2(_chances(tree, symbols)), symbols.bounds[:-1])
        return np.bincount(owners, by_run, len(symbols.lengths)).astype(np.float64)

    return np.column_stack(list(ordered_map(column, trees)))


def _chances(tree: ContextTree, symbols: Symbols) -> NDArray[np.float64]:
    """Of every symbol, the first few of each run too: trees of different depths must code the same ones."""
    learner, text = tree.state.learner, symbols.codes.astype(np.uint16)
    known, outputs = known_context(symbols.bounds, tree.depth), learner.outputs(len(text))
    learner.run(text, 0, text, known, False, outputs)
    early = np.flatnonzero(known < tree.depth)
    heads, laws = text[early], learner.outputs(len(early), distributions=True)
    learner.run(heads, 0, heads, known[early], False, laws)
    outputs.chances[early] = laws.distributions[np.arange(len(early)), heads]
    return outputs.chances
