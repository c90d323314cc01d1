"""What is known to happen as the data grows, on the ternary chain at D = 10."""

import math

import numpy as np
from scipy import linalg, stats

from benchmarks.measure import print_table
from benchmarks.suites.experiments.examples import as_model
from corpora.sources import TERNARY_CHAIN
from ctwzip import ContextTree

DEPTH = 10
SAMPLES = 20
DRAWS = 4000
TRUTH = as_model(TERNARY_CHAIN)
HALF_PARAMETERS = len(TRUTH.leaves) * (len(TRUTH.alphabet) - 1) / 2


def _measures(data: np.ndarray, fresh: np.ndarray, true_laws: np.ndarray) -> tuple[float, float, float, bool]:
    tree = ContextTree(DEPTH, alphabet=3).fit(data)
    fitted = tree.model(TRUTH)
    redundancy = (fitted.counts * np.log(TRUTH.probabilities)).sum() - tree.log_evidence
    predicted = tree.evaluate(fresh, learn=False, continues=False, distributions=True).distributions
    divergence = stats.entropy(true_laws, predicted[-len(true_laws) :], axis=1).mean()
    return redundancy, divergence, fitted.posterior, tree.map_tree().leaves == TRUTH.leaves


def convergence() -> None:
    """Redundancy, predictive convergence and consistency"""
    lengths, fresh = [10**power for power in range(3, 8)], TRUTH.simulate(20_000, seed=SAMPLES)
    true_laws = np.array([TRUTH.predict_proba(fresh[end - DEPTH : end]) for end in range(DEPTH, len(fresh))])
    samples = (TRUTH.simulate(lengths[-1], seed) for seed in range(SAMPLES))
    means = np.mean([[_measures(data[:n], fresh, true_laws) for n in lengths] for data in samples], axis=0)
    rows = []
    for length, (redundancy, divergence, posterior, found) in zip(lengths, means, strict=True):
        predicted = HALF_PARAMETERS * math.log(length)
        coding = f"{redundancy:.1f}", f"{predicted:.1f}", f"{redundancy - predicted:+.1f}"
        prediction = f"{divergence:.2e}", f"{divergence * length:.1f}"
        rows.append((f"{length:,}", *coding, *prediction, f"{posterior:.4f}", f"{found:.0%}"))
    coding = "Redundancy", "13 ln n", "Difference"
    print_table(["n", *coding, "Divergence", "× n", "True tree's posterior", "MAP is true"], rows)


def normality() -> None:
    """Normality"""
    laws, shares = TRUTH.probabilities[:, :-1], TRUTH.leaf_frequencies
    blocks = [(np.diag(law) - np.outer(law, law)) / share for law, share in zip(laws, shares, strict=True)]
    whiten, rows = linalg.inv(linalg.cholesky(linalg.block_diag(*blocks))), []
    data = TRUTH.simulate(10**7)
    for length in 10**4, 10**5, 10**6, 10**7:
        tree = ContextTree(DEPTH).fit(data[:length])
        models = [model for model in tree.sample_trees(DRAWS) if model.leaves == TRUTH.leaves]
        if len(models) < 100:
            continue
        draws = np.array([model.probabilities for model in models]) - tree.model(TRUTH).probabilities
        scores = math.sqrt(length) * draws[..., :-1].reshape(len(models), -1) @ whiten
        rows.append((f"{length:,}", *_departures(scores)))
    rows.append(("A true normal", *_departures(np.random.default_rng(0).normal(size=(DRAWS, laws.size)))))
    print_table(["n", "Draws", "Covariance error", "Skewness", "Kolmogorov distance"], rows)


def _departures(scores: np.ndarray) -> list[str]:
    """From independent standard normals: the worst over all the coordinates."""
    covariance = abs(np.cov(scores.T) - np.eye(scores.shape[1])).max()
    distance = stats.ks_1samp(scores, stats.norm.cdf, axis=0).statistic.max()
    figures = covariance, abs(stats.skew(scores)).max(), distance
    return [f"{len(scores):,}", *(f"{figure:.3f}" for figure in figures)]
