"""The recursion against brute force, on trees that are fixed before any row arrives."""

import itertools
import math

import numpy as np
import pytest
from scipy import special, stats

from ctwzip.covers import density_forest
from ctwzip.covers.classifier import STOP_PRIOR, LabelForest
from ctwzip.covers.density_forest import DensityForest
from ctwzip.covers.engine.cells import PER_CELL, mapped
from ctwzip.covers.engine.online import LEARN, Batch
from ctwzip.covers.forest import Shape

# A tree is None, or a threshold and its two subtrees.
TREE = (0.0, (-1.0, None, (-0.5, None, None)), (0.7, None, None))
OTHER_TREE = (0.4, (-0.3, None, None), None)
BASE = stats.t(2)
POOLS = PER_CELL | {"cells", "bounds", "links"}


def fixed_model(forest, trees, cover_of, start_child):
    """A model of `forest` whose trees have the given shapes, hold no rows, and never grow."""
    forest.extend(np.zeros((1, forest.rows.shape[1])))
    model = forest._with_room(forest._new_model(1, forest.units))
    model = mapped(model, lambda name, v: np.zeros((300, *v.shape[1:]), v.dtype) if name in POOLS else v)
    cover = cover_of(model)
    cover.plan["leaf_size"] = 10**9
    no_rows = Batch(
        LEARN, forest._seeds, forest.roots, np.zeros((0, 2)), np.zeros(0, np.int64), np.zeros((1, 0))
    )
    forest._run(model, no_rows, 0, 0)  # Makes the roots.

    def cut(cell, tree):
        if tree is not None:
            child = cover.plan["cells_used"]
            cover.plan["cells_used"] += 2
            for side in range(2):
                cover.cells[child + side], cover.bounds[child + side] = cover.cells[cell], cover.bounds[cell]
                cover.bounds[child + side, 0, 1 - side] = tree[0]
                start_child(model, child + side, cell)
            cover.cells["threshold"][cell], cover.cells["child"][cell] = tree[0], child
            cut(child, tree[1])
            cut(child + 1, tree[2])

    for root, tree in enumerate(trees):
        cut(root, tree)
    return model


def scores(forest, model, rows):
    return forest._work(model, LEARN, forest.roots, rows, np.arange(len(rows)))[1][0]


def class_scores(rows, trees=(TREE,), walk=False):
    def start_child(model, child, parent):
        model.experts[child], model.counts[child] = model.experts[parent], model.counts[parent]

    forest = LabelForest(1, 2, Shape(1, len(trees), walk, seed=0), "counts")
    return scores(forest, fixed_model(forest, trees, lambda model: model.cover, start_child), rows)


def density_scores(values):
    def start_child(model, child, parent):
        inner = model.inner
        inner.factors[child] = inner.factors[parent]
        inner.targets["base_mass"][child] = np.diff(BASE.cdf(inner.cover.bounds[child, 0]))
        inner.cover.cells["fraction"][child] = np.divide(*inner.targets["base_mass"][[child, parent], 0])

    forest = DensityForest(1, 0, Shape(1, 1, False, seed=0), "tree")
    return scores(forest, fixed_model(forest, [TREE], lambda model: model.inner.cover, start_child), values)


def prunings(tree, stop, low=-math.inf, high=math.inf):
    """Each pruning's prior, its leaves as (low, high), and its splits as (low, threshold, high)."""
    yield (stop if tree else 1.0), [(low, high)], []
    if tree:
        cut, lower, upper = tree
        for one, other in itertools.product(
            prunings(lower, stop, low, cut), prunings(upper, stop, cut, high)
        ):
            yield (1 - stop) * one[0] * other[0], one[1] + other[1], [(low, cut, high), *one[2], *other[2]]


def beta_binomial(counts, prior):
    return math.exp(special.betaln(*np.add(counts, prior)) - special.betaln(*prior))


@pytest.fixture
def labelled():
    random = np.random.default_rng(0)
    x = random.normal(size=40)
    return np.column_stack([x, random.random(40) < np.where(x < -0.5, 0.1, 0.8)])


@pytest.mark.parametrize("seed", range(3))
def test_class_evidence_is_the_sum_over_prunings_in_any_order(labelled, seed):
    x, y = labelled.T
    evidence = sum(
        prior
        * math.prod(
            beta_binomial(np.bincount(y[(low <= x) & (x < high)].astype(int), minlength=2), (0.5, 0.5))
            for low, high in leaves
        )
        for prior, leaves, _ in prunings(TREE, STOP_PRIOR)
    )
    shuffled = np.random.default_rng(seed).permutation(labelled)
    assert class_scores(shuffled).sum() == pytest.approx(math.log(evidence), abs=1e-10)


@pytest.mark.parametrize("seed", range(3))
def test_density_evidence_is_the_sum_over_prunings_in_any_order(seed):
    x = np.random.default_rng(0).normal(-0.3, 0.6, size=30)

    def count(low, high):
        return np.count_nonzero((low <= x) & (x < high))

    def mass(low, high):
        return BASE.cdf(high) - BASE.cdf(low)

    def halves(low, cut, high):
        prior = density_forest.CONCENTRATION * np.array([mass(low, cut), mass(cut, high)]) / mass(low, high)
        return beta_binomial((count(low, cut), count(cut, high)), prior)

    evidence = BASE.pdf(x).prod() * sum(
        prior * math.prod(halves(*s) for s in splits) / math.prod(mass(*c) ** count(*c) for c in leaves)
        for prior, leaves, splits in prunings(TREE, density_forest.TARGET_STOP_PRIOR)
    )
    shuffled = np.random.default_rng(seed).permutation(x)[:, None]
    assert density_scores(shuffled).sum() == pytest.approx(math.log(evidence), abs=1e-10)


def chain(tree, x):
    """The names of the cells that hold x, from the root."""
    cells = [""]
    while tree:
        side = int(x >= tree[0])
        cells.append(cells[-1] + str(side))
        tree = tree[1 + side]
    return cells


def by_the_formulas(rows, trees, walk):
    """q = w ψ + (1 − w) q_next, with ψ = Σ v φ, one row at a time."""
    counts, stop, vote = {}, {}, {}
    for x, y in rows:
        chains = [[(index, name) for name in chain(tree, x)] for index, tree in enumerate(trees)]
        levels = [[cell for cell in level if cell] for level in itertools.zip_longest(*chains)]
        q = None
        for level in levels if walk else levels[::-1]:
            v = np.array([vote.get(cell, 1.0) for cell in level])
            w = np.array([stop.get(cell, STOP_PRIOR) for cell in level])
            seen = [counts.setdefault(cell, [0.5, 0.5]) for cell in level]
            phi = np.array([each[int(y)] / sum(each) for each in seen])
            own = phi if q is None else w * phi + (1 - w) * q
            if q is not None:
                stop.update(zip(level, w * phi / own, strict=True))
            vote.update(zip(level, v * phi / np.average(phi, weights=v), strict=True))
            q = np.average(own, weights=v)
            for each in seen:
                each[int(y)] += 1
        yield math.log(q)


@pytest.mark.parametrize("walk", [False, True])
@pytest.mark.parametrize("trees", [(TREE,), (TREE, OTHER_TREE)])
def test_both_directions_and_overlap_follow_their_formulas(labelled, trees, walk):
    expected = list(by_the_formulas(labelled, trees, walk))
    assert class_scores(labelled, trees, walk) == pytest.approx(expected, abs=1e-10)


def test_the_walk_depends_on_the_order(labelled):
    forward, backward = (class_scores(rows, walk=True).sum() for rows in (labelled, labelled[::-1].copy()))
    assert abs(forward - backward) > 1e-3
