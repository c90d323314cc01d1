import numpy as np
import pytest
from sklearn.datasets import load_digits, make_moons
from sklearn.model_selection import train_test_split

from ctwzip.covers import CoverClassifier
from ctwzip.errors import InputError


@pytest.mark.parametrize("local_model", ["mixture", "counts", "linear", "neighbour"])
@pytest.mark.parametrize("direction", ["root-first", "walk"])
def test_every_local_model_learns_a_curved_boundary(local_model, direction):
    X, y = make_moons(1500, noise=0.15, random_state=0)
    model = CoverClassifier(3, local_model=local_model, direction=direction, random_state=0).fit(
        X[:1000], y[:1000]
    )
    assert model.score(X[1000:], y[1000:]) > 0.96


def test_probabilities_come_close_to_the_true_ones():
    random = np.random.default_rng(0)
    X = random.uniform(-1, 1, (6000, 2))
    truth = np.where(X[:, 0] * X[:, 1] > 0, 0.85, 0.2)
    model = CoverClassifier(random_state=0).fit(X, random.random(6000) < truth)
    assert np.abs(model.predict_proba(X[:1000])[:, 1] - truth[:1000]).mean() < 0.05


@pytest.mark.parametrize(
    "data",
    [load_digits(return_X_y=True), make_moons(2000, noise=0.3, random_state=0)],
    ids=["digits", "moons"],
)
def test_rows_sorted_by_class_do_little_harm(data):
    # At this size the last 278 rows come after the shuffled ones: two whole classes of digits.
    X, test_X, y, test_y = train_test_split(*data, train_size=1270, random_state=0)
    shuffled, ordered = (
        CoverClassifier(random_state=0).fit(X[order], y[order]).score(test_X, test_y)
        for order in (slice(None), np.argsort(y, kind="stable"))
    )
    assert ordered > shuffled - 0.025


def test_a_class_not_yet_seen_keeps_some_probability():
    model = CoverClassifier(random_state=0).partial_fit([[0], [1]], ["a", "a"], classes=["b", "a"])
    seen, unseen = model.predict_proba([[0.5]])[0]
    assert 0 < unseen < seen


def test_classes_are_checked():
    with pytest.raises(InputError, match="first call"):
        CoverClassifier().partial_fit([[0]], [0])
    model = CoverClassifier().partial_fit([[0]], [0], classes=[0, 1])
    with pytest.raises(InputError, match="label 2 is not among"):
        model.partial_fit([[0]], [2])
    with pytest.raises(InputError, match="must stay"):
        model.partial_fit([[0]], [0], classes=[0, 1, 2])
