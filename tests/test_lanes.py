import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ctwzip.jit import kernel
from ctwzip.lanes import exp2, least, load, log2, most, ratio, saturating_add, store, times

vectors = arrays(np.int16, 16, elements=st.sampled_from([-32768, -1, 0, 32767]) | st.integers(-32768, 32767))


@kernel
def operate(a, b, out):
    x, y = load(a, 0), load(b, 0)
    for row, result in enumerate(
        (x + y, x * y, x >> 3, least(x, y), most(x, 5), saturating_add(x, y), times(x, y))
    ):
        store(out, row, result)


@kernel
def convert(values, logs, powers, ratios):
    for row in range(len(values) // 16):
        store(logs, row, log2(load(values, row)))
        store(powers, row, exp2(load(values, row)))
        store(ratios, row, ratio(load(values, row), 40_000))


@given(vectors, vectors)
def test_operations_match_wide_integer_arithmetic(a, b):
    out = np.zeros((7, 16), np.int16)
    operate(a, b, out)
    x, y = a.astype(int), b.astype(int)
    clipped, rounded = np.clip(x + y, -32768, 32767), (x * y + 16384) // 32768
    expected = [x + y, x * y, x // 8, np.minimum(x, y), np.maximum(x, 5), clipped, rounded]
    assert np.array_equal(out, np.array(expected).astype(np.int16))


def test_logarithms_powers_and_ratios_match_their_definitions():
    values = np.arange(1, 30_705, dtype=np.int16)
    logs, powers, ratios = np.zeros((3, len(values)), np.int16)
    convert(values, logs, powers, ratios)
    octaves = np.arange(16)
    assert np.array_equal(logs, np.floor(np.interp(values, 2**octaves, 2048 * octaves) + 1e-9))
    assert np.array_equal(powers, np.floor(np.interp(values, 2048 * octaves, 2**octaves) + 1e-9))
    assert np.array_equal(ratios, np.floor(values.astype(np.float32) / np.float32(40_000) * 32768))
