"""A tree model together with what the data says of it."""

import copy
import math
from collections.abc import Iterable
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctwzip.errors import LimitError
from ctwzip.tree import rendering
from ctwzip.tree.checks import central_quantiles
from ctwzip.tree.labels import Path
from ctwzip.tree.model import TreeModel
from ctwzip.tree.nodes import ROOT, Tree, find_nodes
from ctwzip.tree.prior import Prior
from ctwzip.tree.weighing import Scores

MAX_TABLE_CELLS = 1 << 27


def nodes_of(tree: Tree, paths: tuple[Path, ...]) -> NDArray[np.int64]:
    """The node that holds each context's counts, or -1 for a context that was never seen."""
    found = np.empty(len(paths), np.int64)
    find_nodes(tree, np.fromiter(chain(*paths), np.int64), np.fromiter(map(len, paths), np.int64), found)
    return found


def counts_at(tree: Tree, node: int) -> NDArray[np.int64]:
    """How often each symbol came after the context of a node from `nodes_of`."""
    counts = np.zeros(tree.width, np.int64)
    if node >= 0:
        entries = tree.entries[tree.nodes[node]["start"] :][: tree.nodes[node]["size"]]
        counts[entries["symbol"]] = entries["count"]
    return counts


class FittedTree(TreeModel):
    """One tree of a `ContextTree`'s posterior. Later updates leave it as it is. Logs are natural.

    `probabilities` are the posterior means, unless `laws` gives others, such as a draw: a row for each leaf,
    in the order of `leaves`. `paths` must be the leaves of a proper tree.
    """

    def __init__(
        self,
        paths: Iterable[Path],
        alphabet: tuple[Any, ...],
        tree: Tree,
        prior: Prior,
        scores: Scores,
        laws: NDArray[np.float64] | None = None,
    ) -> None:
        self._set_leaves(paths, alphabet)
        self._drawn_laws = laws
        nodes = nodes_of(tree, self.paths)
        seen = np.flatnonzero(nodes >= 0)
        records = tree.nodes[nodes[seen]]
        sizes = records["size"]
        entries = tree.entries[
            np.arange(sizes.sum()) + np.repeat(records["start"] - sizes.cumsum() + sizes, sizes)
        ]
        counted = entries["count"] > 0
        # The counts stay sparse: a table of leaves by symbols can be vast for a large alphabet.
        self._leaf = np.repeat(seen, sizes)[counted]
        self._symbol, self._count = entries["symbol"][counted], entries["count"][counted]

        self.totals = np.zeros(len(self.paths), np.int64)  # How often each leaf occurred.
        self.totals[seen] = records["total"]
        self.n_scored = int(tree.nodes[ROOT]["total"])
        splits = (len(self.paths) - 1) // (tree.width - 1) if tree.width > 1 else self.depth
        stops = sum(len(path) < tree.depth for path in self.paths)
        self.log_prior = splits * prior.log_split + stops * prior.log_stop + 0.0
        self.log_marginal_likelihood = math.fsum(scores.log_estimate[nodes[seen]].tolist())
        self.log_posterior = min(
            self.log_prior + self.log_marginal_likelihood - float(scores.log_weighted[ROOT]), 0.0
        )

    @property
    def prior(self) -> float:
        return math.exp(self.log_prior)

    @property
    def posterior(self) -> float:
        return math.exp(self.log_posterior)

    def odds_against(self, other: "FittedTree") -> float:
        """How many times more probable this tree is than another of the same posterior."""
        with np.errstate(over="ignore"):
            return float(np.exp(self.log_posterior - other.log_posterior))

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """[leaf, symbol]: how often the symbol came after the leaf."""
        shape = len(self.paths), len(self.alphabet)
        if math.prod(shape) > MAX_TABLE_CELLS:
            raise LimitError(f"a table of {shape[0]:,} leaves by {shape[1]:,} symbols is too large to build")
        counts = np.zeros(shape, np.int64)
        counts[self._leaf, self._symbol] = self._count
        return counts

    @property
    def dirichlet(self) -> NDArray[np.float64]:
        """[leaf, symbol]: the parameters of each leaf's Dirichlet posterior."""
        return self.counts.astype(np.float64) + 0.5

    def credible_intervals(self, credibility: float = 0.95) -> NDArray[np.float64]:
        """[leaf, symbol, low or high]: a central interval for each probability, given this tree."""
        from scipy.special import betaincinv

        own, quantiles = self.dirichlet[..., None], central_quantiles(credibility)
        rest = own.sum(axis=1, keepdims=True) - own
        return np.where(rest > 0, betaincinv(own, rest, quantiles), 1.0)

    def with_laws(self, laws: NDArray[np.float64]) -> "FittedTree":
        """The same tree with other `probabilities`, such as a draw."""
        twin = copy.copy(self)
        twin._drawn_laws = laws
        for stale in "probabilities", "leaf_frequencies", "entropy_rate_bits":
            vars(twin).pop(stale, None)
        return twin

    @cached_property
    def probabilities(self) -> NDArray[np.float64]:
        if self._drawn_laws is not None:
            return self._drawn_laws
        return self.dirichlet / (self.totals[:, None] + len(self.alphabet) / 2)

    @cached_property
    def max_log_likelihood(self) -> float:
        return float(self._count @ np.log(self._count / self.totals[self._leaf]))

    @property
    def n_parameters(self) -> int:
        return len(self.paths) * (len(self.alphabet) - 1)

    @property
    def aic(self) -> float:
        return 2 * self.n_parameters - 2 * self.max_log_likelihood

    @property
    def bic(self) -> float:
        return self.n_parameters * math.log(max(self.n_scored, 1)) - 2 * self.max_log_likelihood

    def to_dict(self) -> dict[str, Any]:
        fields = super().to_dict()
        for leaf, counts in zip(fields["leaves"], self.counts.tolist(), strict=True):
            leaf["counts"] = counts
        names = "n_scored log_prior log_posterior log_marginal_likelihood max_log_likelihood aic bic"
        return {name: getattr(self, name) for name in names.split()} | fields

    def _leaf_note(self, leaf: int) -> str:
        if self._drawn_laws is None:
            law = np.full(len(self.alphabet), 0.5)
            own = slice(*np.searchsorted(self._leaf, [leaf, leaf + 1]))
            law[self._symbol[own]] += self._count[own]
        else:
            law = self._drawn_laws[leaf]
        return f"{rendering.law_text(law / law.sum(), self.alphabet)}  (n={self.totals[leaf]:,})"

    def __repr__(self) -> str:
        chance = f"{self.posterior:.3g}" if self.posterior else f"exp({self.log_posterior:.1f})"
        return f"FittedTree(leaves={len(self.paths):,}, depth={self.depth}, posterior={chance})"
