import fsspec
import pandas as pd
import pytest

import ctwzip


@pytest.mark.parametrize("mode", ["b", "t"])
def test_pandas_writes_and_reads_through_fsspec(tmp_path, mode):
    ctwzip.register_fsspec()
    path, table = tmp_path / "x.csv.ctw", pd.DataFrame({"n": range(200), "word": ["one", "two"] * 100})
    with fsspec.open(path, "w" + mode, compression="infer") as file:
        table.to_csv(file, index=False)
    assert ctwzip.decompress(path.read_bytes()).startswith(b"n,word\n0,one\n")
    with fsspec.open(path, "r" + mode, compression="infer") as file:
        pd.testing.assert_frame_equal(pd.read_csv(file), table)
