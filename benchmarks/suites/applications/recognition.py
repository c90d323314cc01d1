"""Five-fold accuracy beside nearest neighbour by gzip distance, and n-gram naive Bayes."""

import os
import sys
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measure import print_table, timed
from ctwzip import SequenceClassifier

FOLDS = 5
MOST_PIECES = 50  # Of each Calgary file, evenly spaced: the gzip distance takes quadratic time.
GENOMES = "sars_cov_2", "simian_40", "enterophage"
SMOOTHINGS = 0.01, 0.1, 1.0

Classify = Callable[[list, np.ndarray, list], np.ndarray]


def pieces_of(data: bytes, size: int, most: int) -> list[bytes]:
    count = len(data) // size
    return [data[index * size :][:size] for index in np.unique(np.linspace(0, count - 1, most).astype(int))]


def by_code_length(training: list, labels: np.ndarray, test: list) -> np.ndarray:
    return SequenceClassifier().fit(training, labels).predict(test)


def by_gzip_distance(training: list[bytes], labels: np.ndarray, test: list[bytes]) -> np.ndarray:
    sizes, nearest = np.array([len(zlib.compress(piece)) for piece in training]), []
    for piece in test:
        own = len(zlib.compress(piece))
        both = np.array([len(zlib.compress(other + piece)) for other in training])
        nearest.append(np.argmin((both - np.minimum(sizes, own)) / np.maximum(sizes, own)))
    return labels[nearest]


def by_naive_bayes(order: int, training: list[bytes], labels: np.ndarray, test: list[bytes]) -> np.ndarray:
    """A row of guesses for each smoothing."""
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.naive_bayes import MultinomialNB

    def grams(piece: str) -> list[str]:  # The built-in analyser would merge runs of spaces.
        return [piece[at : at + order] for at in range(len(piece) - order + 1)]

    counter = CountVectorizer(analyzer=grams, encoding="latin-1")
    known, unknown = counter.fit_transform(training), counter.transform(test)
    return np.array([MultinomialNB(alpha=alpha).fit(known, labels).predict(unknown) for alpha in SMOOTHINGS])


def accuracy(classify: Classify, classes: list[list]) -> tuple[float, float]:
    """The share that is right, and the CPU seconds. Each fold is an unbroken fifth of each class."""
    pieces = np.array([piece for group in classes for piece in group], object)
    labels = np.repeat(np.arange(len(classes)), list(map(len, classes)))
    folds = np.concatenate([np.arange(len(group)) * FOLDS // len(group) for group in classes])

    def right(held: np.ndarray) -> np.ndarray:
        guesses = classify(pieces[~held].tolist(), labels[~held], pieces[held].tolist())
        return np.sum(guesses == labels[held], axis=-1)

    counts, seconds = timed(lambda: sum(right(folds == fold) for fold in range(FOLDS)))
    return float(np.max(counts)) / len(pieces), seconds


def compare(name: str, classes: list[list[bytes]], ours: list[list], orders: range) -> tuple:
    by_code_length([group[0] for group in ours], np.arange(len(ours)), ours[0][:1])  # Load the kernels.
    bayes, order = max((accuracy(partial(by_naive_bayes, order), classes), order) for order in orders)
    results = accuracy(by_code_length, ours), accuracy(by_gzip_distance, classes), bayes
    return name, sum(map(len, classes)), *(f"{share:.1%} in {time:.1f} s" for share, time in results), order


def main() -> None:
    folder = Path(os.environ.get("CTWZIP_CORPORA", "."))
    if not (folder / "corpora" / "calgary").is_dir() or not (folder / "sequences").is_dir():
        print("skipping recognition: CTWZIP_CORPORA does not hold the data", file=sys.stderr)
        return
    files = sorted((folder / "corpora" / "calgary").iterdir())
    calgary = [pieces_of(path.read_bytes(), 1024, MOST_PIECES) for path in files]
    reads = [pieces_of((folder / "sequences" / f"{name}.txt").read_bytes(), 500, 1000) for name in GENOMES]
    rows = [
        compare("500-base reads", reads, [[read.decode() for read in group] for group in reads], range(1, 9)),
        compare("1 KB of Calgary", calgary, calgary, range(1, 6)),
    ]
    print_table(("Data", "Pieces", "ctwzip", "gzip neighbour", "Best naive Bayes", "Its n"), rows)
