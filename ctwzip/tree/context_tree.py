"""The Bayesian mixture of all context trees up to a depth."""

import copy
import math
import os
import pathlib
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ctwzip.binning import Bins
from ctwzip.errors import InputError
from ctwzip.symbols import Alphabet, Symbols, alphabet_labels, to_symbols
from ctwzip.tree import sampling, saving
from ctwzip.tree.checks import Seed, check_count, generator
from ctwzip.tree.evaluation import Evaluation, code_lengths
from ctwzip.tree.fitted import FittedTree, counts_at, nodes_of
from ctwzip.tree.growing import GrowingTree
from ctwzip.tree.labels import Path, context_paths
from ctwzip.tree.learner import Outputs
from ctwzip.tree.mcmc import McmcRun
from ctwzip.tree.model import TreeModel, proper_shape
from ctwzip.tree.nodes import ROOT
from ctwzip.tree.order import OrderPosterior, order_posterior
from ctwzip.tree.prior import check_settings, make_prior
from ctwzip.tree.search import best_trees
from ctwzip.tree.weighing import evidence_by_depth


class ContextTree:
    """Exact inference over every variable-memory Markov chain that looks back at most `depth` symbols.

    `beta` is the prior chance that a context is a leaf; by default 1 - 2**(1 - m), for m symbols. `alphabet`
    is a size or the symbols; by default, those of the first data. The first `depth` symbols of each sequence,
    and those after a missing value, are context only: the rest are *scored*.

    >>> tree = ContextTree(depth=3).fit("aab" * 100)
    >>> tree.map_tree().leaves
    (('b',), ('a', 'a'), ('a', 'b'))
    >>> tree.update("aa").predict_proba().round(2).tolist()
    [0.0, 1.0]
    """

    def __init__(self, depth: int = 10, beta: float | None = None, alphabet: Alphabet | None = None) -> None:
        check_settings(depth, beta)
        self._depth, self._beta = int(depth), None if beta is None else float(beta)
        self._stated = None if alphabet is None else alphabet_labels(alphabet)
        self._state: GrowingTree | None = None
        self._alphabet: tuple[Any, ...] = ()
        self._edges: tuple[float, ...] | None = None
        self._code_of: dict[Any, int] = {}
        if self._stated is not None:
            self.fit(())

    def fit(
        self,
        data: Any,
        *,
        bins: Bins | None = None,
        bin_width: Any = None,
        executor: Executor | None = None,
        threads: int | None = None,
        progress: Callable[[int], None] | None = None,
    ) -> Self:
        """Start afresh from `data`: anything that `ctwzip.to_symbols` takes.

        Later data is put in the same `bins`. Shards are counted on an `executor`, or on so many `threads`.
        `progress` is called with each count of further symbols done.
        """
        symbols = to_symbols(data, self._stated, bins=bins, bin_width=bin_width)
        if not symbols.alphabet:
            raise InputError("there are no symbols to fit: give some data, or state the alphabet")
        prior = make_prior(self._depth, len(symbols.alphabet), self._beta)
        self._state = GrowingTree(
            symbols, self._depth, prior, executor=executor, threads=threads, progress=progress
        )
        self._alphabet, self._edges = symbols.alphabet, symbols.edges
        self._code_of = {} if self._edges else {label: code for code, label in enumerate(symbols.alphabet)}
        return self

    def update(self, data: Any, *, continues: bool = True) -> Self:
        """Learn a symbol, or more data. It follows on from the last symbol, unless `continues` is false."""
        try:
            code = self._code_of.get(data)
        except TypeError:
            code = None
        state = self._state
        if state is None:
            if self._is_one_value(data):
                raise InputError("state the alphabet before updating an empty tree one symbol at a time")
            return self.fit(data)
        symbols = self._read([data] if self._is_one_value(data) else data) if code is None else None
        if not continues:
            state.break_run()
        if code is not None:
            state.learn_one(code)
        elif symbols is not None:
            state.learn(symbols)
        return self

    @property
    def state(self) -> GrowingTree:
        """Not public. The arrays that other algorithms build on: `tree`, `prior`, `scores` and `order`."""
        if self._state is None:
            raise InputError("the tree has no alphabet yet: fit it, or state the alphabet")
        return self._state

    @property
    def depth(self) -> int:
        return self._depth

    @property
    def alphabet(self) -> tuple[Any, ...]:
        """The symbols, in the order of every array of counts or probabilities."""
        return self._alphabet

    @property
    def beta(self) -> float:
        return self._beta or 1 - math.ldexp(1, 1 - max(self.state.tree.width, 2))

    @property
    def n_scored(self) -> int:
        return int(self.state.tree.nodes[ROOT]["total"])

    @property
    def missing(self) -> int:
        """How many missing values broke the data."""
        return self.state.missing

    @property
    def log_evidence(self) -> float:
        """The log probability of the scored symbols, in nats, averaged over all trees and parameters."""
        return self.state.log_evidence

    @property
    def code_length(self) -> float:
        """Of the scored symbols, in bits."""
        return 0.0 - self.log_evidence / math.log(2)

    def log_evidence_by_depth(self) -> NDArray[np.float64]:
        """The log evidence that each depth from 0 to `depth` gives to this tree's scored symbols, in nats."""
        state = self.state
        return np.fromiter(evidence_by_depth(state.tree, state.prior, state.scores, state.order), np.float64)

    def counts(self, context: Any = ()) -> NDArray[np.int64]:
        """How often each symbol came after a context, which is written most recent symbol first."""
        tree = self.state.tree
        return counts_at(tree, nodes_of(tree, self._paths([context]))[0])

    def predict_proba(self, history: Any = None) -> NDArray[np.float64]:
        """The law of the symbol after the data so far, or after `history`, which is in order of time."""
        state = self.state
        if history is None:
            return state.learner.predict_one(state.tree.text, state.length, state.carried)
        return state.law_after(self._read(history))

    def code_lengths(self, data: Any, *, learn: bool = True, continues: bool = True) -> NDArray[np.float64]:
        """The bits of each value of `data`; NaN where it is missing or context only. See `evaluate`."""
        return code_lengths(*self._predict(data, learn, continues, False, False))

    def evaluate(
        self, data: Any, *, learn: bool = True, continues: bool = True, distributions: bool = False
    ) -> Evaluation:
        """Predict each symbol of held-out data from those before it. This tree is left as it is.

        With `learn`, a copy of the tree learns each symbol in turn; without, the tree is frozen. With
        `continues`, the data follows on from the last symbol learnt.
        """
        return Evaluation.of(*self._predict(data, learn, continues, True, distributions), distributions)

    def map_tree(self) -> FittedTree:
        """The most probable tree."""
        return self.top_trees(1)[0]

    def top_trees(self, k: int) -> list[FittedTree]:
        """The `k` most probable trees, best first; all of them, if there are fewer."""
        count, state = check_count(k, "trees"), self._informed_state()
        return [
            self._model_of_paths(paths) for paths in best_trees(state.tree, state.prior, state.scores, count)
        ]

    def sample_trees(self, n: int, seed: Seed = 0, *, prior: bool = False) -> list[FittedTree]:
        """`n` exact, independent draws from the posterior, or from the `prior`.

        The `probabilities` of each are a draw of its parameters.

        >>> trees = ContextTree(depth=2).fit("aab" * 100).sample_trees(3)
        >>> [len(tree.leaves) for tree in trees]
        [3, 4, 3]
        """
        state = self.state if prior else self._informed_state()
        draws = sampling.draws(state.tree, state.prior, state.scores, generator(seed), blind=prior)
        return sampling.as_models(draws, check_count(n, "trees", sampling.MAX_DRAWS), self._model_of_paths)

    def mcmc(
        self,
        steps: int,
        seed: Seed = 0,
        *,
        start: Iterable[Any] | TreeModel | None = None,
        progress: Callable[[int], None] | None = None,
    ) -> McmcRun:
        """Run the Metropolis-within-Gibbs sampler from the MAP tree, or from the leaves `start`.

        `progress` is called with each count of further steps done.

        >>> ContextTree(depth=2).fit("aab" * 100).mcmc(1000).n_models
        2
        """
        state = self._informed_state()
        first = self.map_tree() if start is None else self.model(start)
        return McmcRun(first, state.tree, state.prior, state.scores, steps, generator(seed), progress)

    def order_posterior(self) -> OrderPosterior:
        """The exact posterior of the length of the longest context, from 0 to `depth`.

        >>> ContextTree(depth=4).fit("aab" * 100).order_posterior().interval()
        (2, 4)
        """
        state = self._informed_state()
        return order_posterior(state.tree, state.prior, state.scores)

    def model(self, leaves: Iterable[Any] | TreeModel) -> FittedTree:
        """The tree with these leaves, with its counts and its posterior probability."""
        paths = self._paths(leaves.leaves if isinstance(leaves, TreeModel) else leaves)
        proper_shape(paths, self._alphabet)
        return self._model_of_paths(paths)

    def _model_of_paths(self, paths: Iterable[Path], laws: NDArray[np.float64] | None = None) -> FittedTree:
        """Like `model`, for leaves that are indices into the alphabet and are known to form a proper tree."""
        state = self.state
        return FittedTree(paths, self._alphabet, state.tree, state.prior, state.scores, laws)

    def copy(self) -> Self:
        """A tree that learns apart from this one."""
        twin = copy.copy(self)
        twin._state = None if self._state is None else self._state.copy()
        return twin

    def to_bytes(self) -> bytes:
        """The saved form. It holds all the data that the tree has learnt."""
        state = self.state
        ended = state.run_starts[-1] == state.length
        symbols = replace(state.symbols(self._alphabet), edges=self._edges)
        stated = self._stated is not None
        return saving.write(saving.Saved(self._depth, self._beta, symbols, stated, state.missing, ended))

    @classmethod
    def from_bytes(cls, blob: bytes) -> Self:
        """Raises `FormatError` for anything but what `to_bytes` gives."""
        saved = saving.read(blob)
        tree = cls(saved.depth, saved.beta).fit(saved.symbols)
        tree._stated = tree._alphabet if saved.stated else None
        tree.state.missing = saved.missing
        if saved.ended:
            tree.state.break_run()
        return tree

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `to_bytes()` to a file, in place of any that is there."""
        saving.replace_file(path, self.to_bytes())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """The tree that `save` wrote. Raises `FormatError` for any other file."""
        return cls.from_bytes(pathlib.Path(path).read_bytes())

    def __repr__(self) -> str:
        if self._state is None:
            return f"ContextTree(depth={self._depth})"
        sizes = f"symbols={len(self._alphabet):,}, n_scored={self.n_scored:,}"
        sizes += f", missing={self.missing:,}" * bool(self.missing)
        return f"ContextTree(depth={self._depth}, {sizes})"

    def _informed_state(self) -> GrowingTree:
        if not self.n_scored:
            raise InputError(f"no symbol has {self._depth} before it: give more data, or a smaller depth")
        return self.state

    def _is_one_value(self, data: Any) -> bool:
        if isinstance(data, str):
            return len(data) == 1 or any(
                isinstance(label, str) and len(label) > 1 for label in self._alphabet
            )
        return not isinstance(data, Iterable | Symbols)

    def _read(self, data: Any) -> Symbols:
        return to_symbols(data, self._alphabet, bins=self._edges)

    def _paths(self, contexts: Iterable[Any]) -> tuple[Path, ...]:
        paths = tuple(context_paths(contexts, self._alphabet))
        longest = max(map(len, paths), default=0)
        if longest > self._depth:
            raise InputError(f"a context of {longest} symbols is longer than the tree's depth, {self._depth}")
        return paths

    def _predict(
        self, data: Any, learn: bool, continues: bool, guesses: bool, distributions: bool
    ) -> tuple[Symbols, Outputs]:
        if self._state is None:
            symbols = to_symbols(data)
            state = ContextTree(self._depth, self._beta, symbols.alphabet or 1).state
        else:
            symbols, state = self._read(data), self._state
        outputs = state.learner.outputs(len(symbols), guesses, distributions)
        (state.predict_learning if learn else state.predict_frozen)(symbols, continues, outputs)
        return symbols, outputs
