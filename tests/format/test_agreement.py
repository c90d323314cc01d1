"""ctwzip and the specification agree on payloads that no encoder writes, with any description in bounds."""

import json
import random
from dataclasses import fields

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctwzip import FormatError, bytemodel
from ctwzip.bytemodel.description import FEATURES, Context, Tuning
from ctwzip.bytemodel.settings import SAMPLE_SIZES, Dictionary, Filter, Settings, write_settings
from ctwzip.bytemodel.words import lengthen
from tests.format import plain_payload
from tests.format.plain_fields import Invalid


def numbers(rng, kind):
    """A value for each bounded field, mostly at a bound."""
    bounds = {field.name: field.metadata["range"] for field in fields(kind) if field.metadata}
    return {name: rng.choice([low, high, rng.randint(low, high)]) for name, (low, high) in bounds.items()}


def patterns(rng, most):
    def term():
        return f"{rng.choice(FEATURES)}:{rng.getrandbits(32) & rng.getrandbits(32) & rng.getrandbits(32):08x}"

    return [{"masks": f"{term()} {term()}"} for _ in range(rng.randint(0, most))]


def any_settings(rng):
    contexts = [
        pattern | numbers(rng, Context) | {"parent": rng.randint(0, earlier)}
        for earlier, pattern in enumerate(patterns(rng, 5))
    ]
    tuning = numbers(rng, Tuning) | {"match_least": rng.randint(1, 3), "gate_least": rng.randint(1, 6)}
    entry = {"contexts": contexts, "selectors": patterns(rng, 2), "keys": patterns(rng, 2), "tuning": tuning}
    kind = Filter(rng.randrange(Filter.WORDS))
    return Settings(
        json.dumps(entry).encode(),
        effort=rng.choice([0, 8, 15, 15]),
        slot_bits=rng.choice([10, 11]),
        streams=1 << rng.randrange(4),
        skip=rng.choice([0, 1, 2, 15]),
        tree=rng.choice([None, (tuple(rng.choices(b"\0\n\xe8\xff(a", k=16)),)]),
        stride=rng.choice([0, 1, 3, 41, 32767]),
        filter=kind,
        coefficients=tuple(rng.randint(-32768, 32767) for _ in range(10 * (kind in SAMPLE_SIZES))),
    )


@pytest.mark.parametrize("seed", range(25))
def test_random_bytes_decode_alike_under_any_settings(seed):
    rng = random.Random(seed)
    body = write_settings(any_settings(rng)) + rng.randbytes(rng.choice([0, 30, 300]))
    assert bytemodel.decode(body, 200).tobytes() == plain_payload.decode(body, 200)


@given(st.lists(st.sampled_from(b"\1\2\nab\x80\x81\x82\x83"), max_size=40).map(bytes), st.integers(0, 4))
def test_any_text_is_lengthened_alike(text, doubles):
    filtered, codes = b"one\n\ntwo\nsix\n" + text, (0x80, 0x81, 0x82, 0x83)
    part = plain_payload.Part(9, len(filtered), codes=codes, singles=1, doubles=doubles)
    arguments = np.frombuffer(filtered, np.uint8).copy(), Dictionary(codes, 1, doubles, len(filtered))
    try:
        expected = plain_payload.undo_words(filtered, part)
    except Invalid:
        for length in range(4 * len(text) + 12):
            with pytest.raises(FormatError):
                lengthen(*arguments, length)
    else:
        assert lengthen(*arguments, len(expected)).tobytes() == expected
