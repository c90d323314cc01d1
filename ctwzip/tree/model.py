"""A variable-memory Markov chain: the leaves of a proper tree, each with a law for the next symbol."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ctwzip.errors import InputError, LimitError
from ctwzip.symbols import Alphabet, alphabet_labels
from ctwzip.tree import chain, rendering
from ctwzip.tree.checks import Seed, generator
from ctwzip.tree.labels import Path, as_label, context_paths, json_label, spell
from ctwzip.tree.nodes import MAX_SYMBOLS

_SUM_TOLERANCE = 1e-6


class TreeModel:
    """A chain written down as its leaves: contexts, most recent symbol first, with their probabilities.

    A context is a tuple of symbols, or a string of one-character symbols. `alphabet` gives the order of the
    probabilities; by default it is the symbols of the contexts, sorted.

    >>> model = TreeModel({"1": [0.9, 0.1], "00": [0.5, 0.5], "01": [0.2, 0.8]}, alphabet=2)
    >>> model.leaves
    ((1,), (0, 0), (0, 1))
    >>> round(model.entropy_rate_bits, 4)
    0.6543
    """

    def __init__(self, leaves: Mapping[Any, ArrayLike], alphabet: Alphabet | None = None) -> None:
        try:
            laws = np.array(list(leaves.values()), np.float64, ndmin=2)
        except (AttributeError, TypeError, ValueError) as error:
            raise InputError(
                "a model maps each leaf to a list of probabilities, all of one length"
            ) from error
        if alphabet is None:
            contexts = (leaf if isinstance(leaf, tuple | str) else (leaf,) for leaf in leaves)
            alphabet = {symbol for context in contexts for symbol in context} or laws.shape[1]
        labels = alphabet_labels(alphabet)
        paths = context_paths(leaves, labels)
        self._set_leaves(paths, labels)
        _ = self.shape
        if laws.shape[1:] != (len(labels),):
            raise InputError(f"each leaf needs {len(labels)} probabilities, one for each symbol")
        for path, law in zip(paths, laws, strict=True):
            if not (law.min() >= 0 and abs(law.sum() - 1) <= _SUM_TOLERANCE):
                raise InputError(
                    f"the probabilities at {spell(path, labels)} must be at least 0 and sum to 1"
                )
        rows = {path: row for row, path in enumerate(paths)}
        self._laws: NDArray[np.float64] = (laws / laws.sum(axis=1, keepdims=True))[
            [rows[path] for path in self.paths]
        ]

    def _set_leaves(self, paths: Iterable[Path], alphabet: tuple[Any, ...]) -> None:
        self.alphabet = alphabet
        self.paths = tuple(sorted(sorted(paths), key=len))  # The leaves, as indices into the alphabet.
        if not self.paths:
            raise InputError("a tree needs a leaf: the root alone is the empty context, ()")
        self.depth = len(self.paths[-1])

    @cached_property
    def leaves(self) -> tuple[tuple[Any, ...], ...]:
        """The contexts in the users' labels, shortest first. The rows of every array follow this order."""
        return tuple(tuple(map(self.alphabet.__getitem__, path)) for path in self.paths)

    @property
    def probabilities(self) -> NDArray[np.float64]:
        """[leaf, symbol]: the chance that the symbol comes next."""
        return self._laws

    @cached_property
    def shape(self) -> chain.Shape:
        """The tree as arrays, for kernels."""
        return proper_shape(self.paths, self.alphabet)

    def predict_proba(self, history: Sequence[Any]) -> NDArray[np.float64]:
        """The law of the symbol that follows `history`, which is in order of time."""
        (recent,) = context_paths([tuple(history)[::-1][: self.depth]], self.alphabet)
        first_child, node = self.shape.first_child, 0
        for symbol in recent:
            node = first_child[node] + symbol if first_child[node] else node
        if first_child[node]:
            raise InputError(f"{len(recent)} symbols of history do not reach a leaf: give up to {self.depth}")
        return np.array(self.probabilities[self.shape.leaf[node]])

    def simulate(self, length: int, seed: Seed = 0) -> NDArray[Any]:
        """`length` symbols from the chain, in the users' labels, after a burn-in."""
        if not isinstance(length, int | np.integer) or length < 0:
            raise InputError(f"the length must be a whole number from 0 up, not {length!r}")
        if length > MAX_SYMBOLS:
            raise LimitError(f"{length:,} symbols are past the limit of {MAX_SYMBOLS:,}")
        codes = chain.simulate(self.shape, self.probabilities, self.depth, length, generator(seed))
        if {type(label) for label in self.alphabet} in ({int}, {str}, {bool}):
            return np.array(self.alphabet)[codes]
        return np.fromiter(self.alphabet, object)[codes]

    @cached_property
    def _states(self) -> chain.Automaton:
        return chain.automaton(self.shape, len(self.alphabet))

    @cached_property
    def leaf_frequencies(self) -> NDArray[np.float64]:
        """The stationary probability of each leaf."""
        return chain.leaf_frequencies(self._states, self.probabilities)

    @cached_property
    def entropy_rate_bits(self) -> float:
        """The chain's exact entropy rate, in bits a symbol."""
        return chain.entropy_rate_bits(self._states, self.probabilities)

    def to_dict(self) -> dict[str, Any]:
        """What `to_json` writes."""
        labels = [json_label(label) for label in self.alphabet]
        leaves = [
            {"context": [labels[code] for code in path], "probabilities": law}
            for path, law in zip(self.paths, self.probabilities.tolist(), strict=True)
        ]
        return {"alphabet": labels, "leaves": leaves}

    def to_json(self) -> str:
        """The text that `from_json` reads."""
        return json.dumps(self.to_dict())

    @staticmethod
    def from_json(text: str | bytes) -> "TreeModel":
        """The chain that `to_json` wrote: its alphabet, leaves and probabilities."""
        try:
            fields = json.loads(text)
            leaves = {as_label(leaf["context"]): leaf["probabilities"] for leaf in fields["leaves"]}
            alphabet, listed = as_label(fields.get("alphabet")), len(fields["leaves"])
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            raise InputError(
                f'a model is JSON with "leaves", each with a "context" and "probabilities": {error}'
            ) from error
        if len(leaves) < listed:
            raise InputError("the model lists a context twice")
        return TreeModel(leaves, alphabet)

    def to_dot(self) -> str:
        """The tree in Graphviz's DOT language."""
        return rendering.dot(self.shape, self.alphabet, self._leaf_note)

    def _leaf_note(self, leaf: int) -> str:
        return rendering.law_text(self.probabilities[leaf], self.alphabet)

    def __str__(self) -> str:
        return f"{self!r}\n{rendering.outline(self.shape, self.alphabet, self._leaf_note)}"

    def __repr__(self) -> str:
        return f"TreeModel(leaves={len(self.paths):,}, depth={self.depth})"


def proper_shape(paths: Sequence[Path], alphabet: tuple[Any, ...]) -> chain.Shape:
    """The tree with these leaves. Raises `InputError` unless every history has exactly one of them."""
    first_child, leaf, size = [0], [-1], len(alphabet)
    trail: list[tuple[int, Path]] = [(0, ())]  # The nodes that still need a leaf or children, next one last.
    for row in sorted(range(len(paths)), key=paths.__getitem__):
        path = paths[row]
        if not trail or path < trail[-1][1]:
            raise InputError(f"the leaf {spell(path, alphabet)} repeats another leaf, or lies below one")
        node, context = trail.pop()
        while context != path:
            if context != path[: len(context)]:
                raise InputError(f"the tree is not complete: no leaf covers {spell(context, alphabet)}")
            first = first_child[node] = len(first_child)
            first_child += [0] * size
            leaf += [-1] * size
            trail += [(first + symbol, (*context, symbol)) for symbol in reversed(range(size))]
            node, context = trail.pop()
        leaf[node] = row
    if trail:
        raise InputError(f"the tree is not complete: no leaf covers {spell(trail[-1][1], alphabet)}")
    return chain.Shape(np.array(first_child, np.int32), np.array(leaf, np.int32))
