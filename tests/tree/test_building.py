"""Fits in shards give the tree of the whole."""

from concurrent.futures import Executor, ThreadPoolExecutor

import numpy as np
import pytest

from corpora.sources import TERNARY_CHAIN
from ctwzip import ContextTree
from ctwzip.tree.building import build
from ctwzip.tree.learner import Learner
from ctwzip.tree.nodes import ROOT, bottom_up, empty_tree, known_context
from ctwzip.tree.prior import make_prior
from ctwzip.tree.weighing import score

DATA = [TERNARY_CHAIN.sample(length, seed=length) for length in (9000, 3, 1000, 7001)]


def assert_same_tree(tree, whole):
    assert tree.log_evidence == whole.log_evidence
    entries = [each.state.tree.entries[: each.state.tree.used[1]] for each in (tree, whole)]
    assert np.array_equal(*entries)


@pytest.mark.parametrize(("depth", "shard"), [(0, 1000), (6, 1000), (300, 170)])
def test_on_threads(depth, shard, monkeypatch):
    monkeypatch.setattr("ctwzip.tree.building.SHARD_SYMBOLS", shard)
    with ThreadPoolExecutor(2) as executor:
        assert_same_tree(ContextTree(depth).fit(DATA, executor=executor), ContextTree(depth).fit(DATA))


class LosesAWorker(Executor):
    """Stops one of a cluster's workers just after the fourth job goes in."""

    def __init__(self, client, cluster):
        self.executor, self.client, self.cluster, self.jobs = (
            client.get_executor(pure=False),
            client,
            cluster,
            0,
        )

    def submit(self, *job):
        future = self.executor.submit(*job)
        self.jobs += 1
        if self.jobs == 4:
            self.client.sync(self.cluster.workers[0].close)
        return future


def test_on_dask_with_a_worker_stopped_midway(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("ctwzip.tree.building.SHARD_SYMBOLS", 1000)
    whole = ContextTree(6).fit(DATA)
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        executor = LosesAWorker(client, cluster)
        assert_same_tree(ContextTree(6).fit(DATA, executor=executor, threads=2), whole)
        assert (executor.jobs, len(client.nthreads())) == (18, 1)


def test_one_series_predicted_from_another_in_bulk_and_in_turn():
    rng = np.random.default_rng(0)
    text = rng.integers(6, size=2000).astype(np.uint16)
    targets = (np.roll(text, 2) % 2 ^ (rng.random(2000) < 0.1)).astype(np.uint16)
    known, prior = known_context(np.array([0, 2000]), 4), make_prior(4, 6, outcomes=2)
    tree = build(text, known, 4, 6, targets=targets, outcomes=2)
    evidence = score(tree, prior, bottom_up(tree)).log_weighted[ROOT]
    assert Learner(empty_tree(text, 4, 6, 2), prior).run(text, 0, targets, known, True) == pytest.approx(
        evidence
    )
    assert 0.45 < -evidence / np.log(2) / 2000 < 0.6  # The noise alone costs 0.47 bit.


@pytest.mark.parametrize("threads", [None, 2])
def test_progress_rises_in_steps_to_the_length_of_the_data(threads, monkeypatch):
    monkeypatch.setattr("ctwzip.tree.building.SHARD_SYMBOLS", 5000)
    counts = []
    assert_same_tree(
        ContextTree(20).fit(DATA, threads=threads, progress=counts.append), ContextTree(20).fit(DATA)
    )
    assert len(counts) > 1 and min(counts) > 0 and sum(counts) == sum(map(len, DATA))
