import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score

from ctwzip.covers import CoverClustering

CENTRES = [[0, 0], [8, 0], [4, 8]]


@pytest.mark.parametrize(
    "data",
    [
        make_blobs(900, centers=CENTRES, random_state=0),
        make_moons(900, noise=0.07, random_state=0),
        make_blobs(2000, centers=[[0], [8]], random_state=0),
    ],
    ids=["blobs", "moons", "one column"],
)
def test_finds_the_clusters_and_their_number(data):
    X, y = data
    labels = CoverClustering(random_state=0).fit_predict(X)
    assert labels.max() == y.max()
    assert adjusted_rand_score(y, labels) >= 0.95


def test_a_flat_density_is_one_cluster():
    assert not CoverClustering(random_state=0).fit_predict(np.random.default_rng(0).random((800, 2))).any()


def test_clusters_are_numbered_from_the_largest_and_peak_at_their_centres():
    X, _ = make_blobs([150, 450, 300], centers=CENTRES, random_state=0)
    model = CoverClustering(random_state=0).fit(X)
    assert model.predict(CENTRES).tolist() == [2, 0, 1]
    np.testing.assert_allclose(model.modes_[[2, 0, 1]], CENTRES, atol=0.6)


def test_a_new_cluster_is_found_online():
    X, _ = make_blobs([200, 200, 200], centers=CENTRES, shuffle=False, random_state=0)
    model = CoverClustering(random_state=0).fit(X[:400])
    assert len(model.modes_) == 2
    assert len(model.partial_fit(X[400:]).modes_) == 3
    assert len(model.labels_) == 600


def test_prominence_sets_how_deep_a_valley_must_be():
    X, _ = make_blobs(2000, centers=[[0], [3.6]], random_state=0)  # The valley is 0.93 nats deep.
    found = [len(CoverClustering(prominence=nats, random_state=0).fit(X).modes_) for nats in (0.5, 1.5)]
    assert found == [2, 1]


@pytest.mark.parametrize("step", [1, 0.1])
def test_the_gaps_between_counts_are_no_valleys(step):
    counts = np.random.default_rng(0).poisson(5, (2000, 2))
    assert len(CoverClustering(random_state=0).fit(step * counts).modes_) == 1
    counts[:500, 0] += 20
    assert np.bincount(CoverClustering(random_state=0).fit_predict(step * counts)).tolist() == [1500, 500]
