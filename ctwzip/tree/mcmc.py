"""The Metropolis-within-Gibbs sampler of trees and their parameters.

A tree is accepted by its posterior odds with the parameters integrated out, so the walk never reads the
parameters. So a run records the moves alone, and makes the Gibbs draws for the steps that are asked for.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctwzip.errors import InputError, LimitError
from ctwzip.tree.checks import Seed, check_count, generator
from ctwzip.tree.fitted import FittedTree, counts_at, nodes_of
from ctwzip.tree.labels import Path, context_paths
from ctwzip.tree.metropolis import CONTEXT, CONTEXTS, LEAVES, REJECTED, Moves, Walk, split_all, take_steps
from ctwzip.tree.nodes import ROOT, Tree, grown
from ctwzip.tree.prior import Prior
from ctwzip.tree.sampling import MAX_PARAMETERS, dirichlet
from ctwzip.tree.weighing import Scores

MAX_STEPS = 10**8
MAX_CONTEXTS = 1 << 25
_SLICE = 1 << 15


class McmcRun:
    """A run of `ContextTree.mcmc`. The traces have an item for the tree after each step.

    Trees are told apart by a 64-bit fingerprint.
    """

    def __init__(
        self,
        start: FittedTree,
        tree: Tree,
        prior: Prior,
        scores: Scores,
        steps: int,
        rng: np.random.Generator,
        tick: Callable[[int], None] | None = None,
    ) -> None:
        self.steps = check_count(steps, "steps", MAX_STEPS)
        self.start = start
        self._tree, self._prior, self._scores = tree, prior, scores
        first_child = start.shape.first_child
        inner = np.flatnonzero(first_child)
        # Split in this order, they keep their numbers.
        self._first_inner = inner[first_child[inner].argsort()]
        self._contexts, self._moves = self._walk(rng, tick)
        self._seed = int(rng.integers(1 << 63))

    def _walk(
        self, rng: np.random.Generator, tick: Callable[[int], None] | None
    ) -> tuple[NDArray[Any], Moves]:
        tree, steps, room = self._tree, self.steps, len(self.start.shape.first_child)
        sizes, inner_at = np.zeros(4, np.int64), np.zeros(tree.depth, np.int64)
        walk = Walk(np.zeros(room, CONTEXT), np.zeros((room, 2), np.int32), sizes, inner_at)
        walk.contexts["node"][0], sizes[CONTEXTS], sizes[LEAVES] = ROOT, 1, 1
        split_all(tree, walk, self._first_inner)
        blank = np.zeros(steps, np.int8), np.zeros(steps), np.zeros(steps, np.int16)
        moves, done = Moves(np.full(steps, REJECTED, np.int32), *blank), 0
        for end in range(_SLICE, steps + _SLICE, _SLICE) if tree.depth else ():
            uniforms = rng.random((min(end, steps) - done, 3))
            while len(uniforms):
                walk = _with_room(walk, tree.width)
                taken = take_steps(tree, self._prior, self._scores, walk, uniforms, moves, done)
                uniforms, done = uniforms[taken:], done + taken
                if tick:
                    tick(taken)
        return walk.contexts[: sizes[CONTEXTS]], moves

    @property
    def acceptance_rate(self) -> float:
        return np.count_nonzero(self._moves.growth) / self.steps

    @property
    def n_models(self) -> int:
        """How many distinct trees were visited."""
        return len(self._visits[0])

    @property
    def mass(self) -> float:
        """The total posterior probability of the distinct trees that were visited."""
        return min(float(np.exp(self.log_posterior[self._visits[0]]).sum()), 1.0)

    @cached_property
    def log_posterior(self) -> NDArray[np.float64]:
        return np.asarray(self.start.log_posterior + self._moves.gain.cumsum())

    @cached_property
    def n_leaves(self) -> NDArray[np.int64]:
        splits = self._moves.growth.cumsum(dtype=np.int64)
        return np.asarray(len(self.start.paths) + (self._tree.width - 1) * splits)

    @property
    def depth(self) -> NDArray[np.int16]:
        return self._moves.depth

    @cached_property
    def fingerprint(self) -> NDArray[np.uint64]:
        """Within this run, the same number at two steps means the same tree."""
        keys = np.random.default_rng(0).integers(1 << 64, size=len(self._contexts) + 1, dtype=np.uint64)
        keys[REJECTED] = 0
        return np.bitwise_xor.accumulate(keys[self._moves.context])

    @cached_property
    def _visits(self) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
        """For each distinct tree: a step at which the walk was there, and how many steps it spent there."""
        arrivals = np.append(0, 1 + np.flatnonzero(self._moves.growth[1:]))
        marks = self.fingerprint[arrivals]
        order = marks.argsort()
        firsts = np.append(0, 1 + np.flatnonzero(np.diff(marks[order])))
        stays = np.diff(arrivals, append=self.steps)
        return np.minimum.reduceat(arrivals[order], firsts), np.add.reduceat(stays[order], firsts)

    def most_visited(self, k: int = 5) -> list[tuple[FittedTree, float]]:
        """The `k` trees at which most steps were spent, each with its share of the steps."""
        steps, stays = self._visits
        chosen = np.argsort(-stays, kind="stable")[: check_count(k, "trees")]
        times = sorted(steps[chosen].tolist())
        models = dict(zip(times, self._replay(times), strict=True))
        return [(models[steps[index]], float(stays[index] / self.steps)) for index in chosen]

    def trees(self, every: int = 1) -> Iterator[FittedTree]:
        """The tree after every so many steps, with a Gibbs draw of its parameters as `probabilities`."""
        rng = generator(self._seed)
        return (model.with_laws(dirichlet(model.dirichlet, rng)) for model in self._replay(self._kept(every)))

    def laws_after(self, context: Any, every: int = 1, seed: Seed = 0) -> NDArray[np.float64]:
        """[step, symbol]: Gibbs draws of the law after a context, which is written most recent symbol first.

        The law is that of the leaf that covers the context. It is NaN at steps whose tree splits the context.
        """
        (path,) = context_paths([context], self.start.alphabet)
        path, kept, tree = path[: self._tree.depth], self._kept(every), self._fresh_tree()
        if len(kept) * tree.width > MAX_PARAMETERS:
            raise LimitError(f"{len(kept):,} laws of {tree.width:,} symbols are too many: raise `every`")
        prefixes = [0]
        for symbol in path:
            if first := self._contexts["first_child"][prefixes[-1]]:
                prefixes.append(first + symbol)
        # The inner contexts on the path are its shortest prefixes, so their number is the leaf's length.
        changes = self._moves.growth * np.isin(self._moves.context, prefixes)
        lengths = np.isin(self._first_inner, prefixes).sum() + changes.cumsum()[kept.start :: kept.step]
        nodes = nodes_of(tree, tuple(path[:length] for length in range(len(prefixes))))
        parameters = np.array([counts_at(tree, node) + 0.5 for node in nodes])
        laws = dirichlet(parameters[np.minimum(lengths, len(prefixes) - 1)], generator(seed))
        laws[lengths > len(path)] = np.nan
        return laws

    def _kept(self, every: int) -> range:
        return range(check_count(every, "steps between draws") - 1, self.steps, every)

    def _fresh_tree(self) -> Tree:
        if self._tree.nodes[ROOT]["total"] != self.start.n_scored:
            raise InputError("the tree has learnt more since this run: run the sampler again")
        return self._tree

    def _replay(self, steps: Iterable[int]) -> Iterator[FittedTree]:
        """The trees after these steps, which rise."""
        is_inner, done = np.zeros(len(self._contexts) + 1, np.int8), 0
        is_inner[self._first_inner] = 1
        first_child, size = self._contexts["first_child"], self._tree.width
        for now in steps:
            np.add.at(is_inner, self._moves.context[done : now + 1], self._moves.growth[done : now + 1])
            done = now + 1
            leaves: list[Path] = []
            stack: list[tuple[int, Path]] = [(0, ())]
            while stack:
                context, path = stack.pop()
                if is_inner[context]:
                    stack += [(first_child.item(context) + code, (*path, code)) for code in range(size)]
                else:
                    leaves.append(path)
            yield FittedTree(leaves, self.start.alphabet, self._fresh_tree(), self._prior, self._scores)

    def __repr__(self) -> str:
        visited = f"n_models={self.n_models:,}, mass={self.mass:.3g}"
        return f"McmcRun(steps={self.steps:,}, acceptance_rate={self.acceptance_rate:.3f}, {visited})"


def _with_room(walk: Walk, width: int) -> Walk:
    """The walk, able to number the children of one more context."""
    used = int(walk.sizes[CONTEXTS])
    if used + width <= len(walk.contexts):
        return walk
    if used + width > MAX_CONTEXTS:
        raise LimitError(
            f"the walk is past the limit of {MAX_CONTEXTS:,} contexts: use fewer steps or a larger beta"
        )
    room = min(2 * used + 64 * width, MAX_CONTEXTS)
    return walk._replace(contexts=grown(walk.contexts, used, room), lists=grown(walk.lists, used, room))
