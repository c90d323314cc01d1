import os
import signal

import pytest
from distributed import LocalCluster

from ctwzip import FormatError, compress, decompress
from ctwzip.cli.zip import main
from ctwzip.workers import dask_executor


def test_a_cluster_gives_the_local_bytes_also_when_a_worker_dies(text, tmp_path):
    expected = compress(text, block_size=300)
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster:
        victims = [cluster.workers[0].pid]

        def kill_a_worker(_count):
            while victims:
                os.kill(victims.pop(), signal.SIGKILL)

        with dask_executor(cluster.scheduler_address) as (executor, slots):
            assert (
                compress(text, 6, slots, block_size=300, executor=executor, progress=kill_a_worker)
                == expected
            )
            assert not victims
            assert decompress(expected, executor=executor) == text
            with pytest.raises(FormatError, match="block 20 is damaged"):
                decompress(expected[:-1] + bytes([expected[-1] ^ 1]), executor=executor)

        (tmp_path / "log").write_bytes(text)
        tasks_before = cluster.scheduler.n_tasks
        assert (
            main(["--scheduler", cluster.scheduler_address, "--block-size=300", str(tmp_path / "log")]) == 0
        )
        assert (tmp_path / "log.ctw").read_bytes() == expected
        assert cluster.scheduler.n_tasks == tasks_before + 20
