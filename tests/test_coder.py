import math

import constriction
import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from ctwzip.coder import FRESH, TOTAL, Decoder, Encoder, close_interval, code_bit, narrow
from ctwzip.jit import kernel


@kernel
def code_intervals(channel, starts, sizes, targets):
    for i in range(len(starts)):
        targets[i] = channel.state.target
        narrow(channel, starts[i], sizes[i])
        close_interval(channel)


@kernel
def code_bits(channel, chances, bits):
    for i in range(len(bits)):
        bits[i] = code_bit(channel, chances[i], bits[i])


@st.composite
def intervals(draw):
    size = draw(st.sampled_from([1, 2, FRESH - 1, FRESH]) | st.integers(1, FRESH))
    return draw(st.sampled_from([0, FRESH - size]) | st.integers(0, FRESH - size)), size


@given(st.lists(intervals(), min_size=1, max_size=60))
@example([(FRESH - 1, 1)] * 40)
@example([(0, 1)] * 40)
@example([(0, FRESH)] * 40)
def test_our_decoding_step_agrees_with_constrictions_decoder(chosen):
    starts, sizes = np.array(chosen).T.copy()
    targets = np.zeros_like(starts)
    encoder = Encoder()
    code_intervals(encoder.channel, starts, sizes, targets)
    decoder = Decoder(encoder.finish())
    code_intervals(decoder.channel, starts, sizes, targets)
    assert np.all((starts <= targets) & (targets < starts + sizes))

    theirs = constriction.stream.queue.RangeDecoder(np.append(decoder.channel.words, np.zeros(64, np.uint32)))
    family = constriction.stream.model.Categorical(perfect=False)
    for start, size, target in zip(starts, sizes, targets, strict=True):
        only_the_target = np.array([[target, 0, TOTAL - 3 - target]], float)
        assert theirs.clone().decode(family, only_the_target) == [1]
        assert theirs.decode(family, np.array([[start, size - 1, TOTAL - 2 - start - size]], float)) == [1]


@given(st.lists(st.tuples(st.sampled_from([0.0, 1.0]) | st.floats(0, 1), st.integers(0, 1)), max_size=300))
def test_bits_come_back_whatever_their_chances(choices):
    chances, bits = np.array([c for c, _ in choices], float), np.array([b for _, b in choices], int)
    encoder = Encoder()
    code_bits(encoder.channel, chances, bits)
    decoded = np.zeros_like(bits)
    code_bits(Decoder(encoder.finish()).channel, chances, decoded)
    assert np.array_equal(decoded, bits)


def test_coded_length_is_the_models_log_probability():
    random = np.random.default_rng(0)
    chances = random.uniform(0.001, 0.999, 100_000)
    bits = (random.random(len(chances)) < chances).astype(int)
    ideal = -np.log2(np.where(bits, chances, 1 - chances)).sum()
    encoder = Encoder()
    code_bits(encoder.channel, chances, bits)
    assert math.isclose(encoder.bits, ideal, rel_tol=1e-4)
    assert math.isclose(8 * len(encoder.finish()), ideal, abs_tol=1e-4 * ideal + 64)


@given(st.binary(max_size=40))
@example(b"\xff" * 40)
def test_any_words_decode_to_some_bits(noise):
    bits = np.full(500, 7)
    code_bits(Decoder(noise).channel, np.full(500, 0.3), bits)
    assert set(bits) <= {0, 1}
