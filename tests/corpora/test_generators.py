import pytest

from corpora.generators import GENERATORS


@pytest.mark.parametrize("name", GENERATORS)
def test_a_seed_decides_a_file_of_about_the_size(name):
    first, again, other = (GENERATORS[name](100_000, seed) for seed in (1, 1, 2))
    assert first == again != other
    assert len(first) == pytest.approx(100_000, rel=0.4)
