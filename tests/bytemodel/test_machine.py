import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctwzip import CtwzipError, bytemodel
from ctwzip.bytemodel import selfcheck
from ctwzip.bytemodel.description import preset, presets
from ctwzip.bytemodel.machine import Machine
from ctwzip.bytemodel.settings import MAX_STRIDE, Settings, read_settings, write_settings
from ctwzip.coder import Decoder, Encoder
from ctwzip.varints import Reader

settings = st.builds(
    Settings,
    model=st.sampled_from([selfcheck.DESCRIPTION, *(entry["id"] for entry in presets().values())]),
    effort=st.integers(0, 15),
    slot_bits=st.just(10),  # Far too few for the data.
    streams=st.sampled_from([1, 2, 4, 8]),
    skip=st.integers(0, 15),
    stride=st.sampled_from([0, 1, 2, 13, MAX_STRIDE]),
)


def bits(data, settings):
    encoder = Encoder()
    Machine(settings, len(data)).encode(data, encoder)
    return encoder.bits


@given(settings, st.sampled_from([1, 2, 7, 8, 9, 17, 4000]))
def test_any_settings_round_trip_with_a_full_table(make, settings, length):
    data, encoder = make("text", 4000)[:length], Encoder(capacity=700)
    Machine(settings, length).encode(data, encoder)
    assert read_settings(Reader(write_settings(settings)), length) == settings
    assert np.array_equal(Machine(settings, length).decode(length, Decoder(encoder.finish())), data)


def test_weighting_learns_to_trust_the_context_that_knows():
    data = np.tile(np.random.default_rng(0).integers(0, 16, 200, np.uint8), 100)

    def cost(weight_memory):
        contexts = [{"masks": ""}, {"masks": "recent", "parent": 1, "stop_weight": 16}]
        tuning = dict.fromkeys(["mix_first_rate", "mix_short_rate", "mix_long_rate"], 0)
        tuning |= {"mix_start": 16383, "weight_memory": weight_memory, "weight_prior": 2048}
        description = {"contexts": contexts, "selectors": [], "keys": [], "tuning": tuning}
        return bits(data, Settings(json.dumps(description).encode(), effort=1, slot_bits=16)) / len(data)

    assert cost(weight_memory=32767) < 0.5
    assert cost(weight_memory=0) > 3  # The weight stays at a sixteenth.


@pytest.mark.parametrize("name", presets())
def test_every_preset_weighs_a_tree_at_its_lowest_effort(name):
    contexts = preset(presets()[name]["id"]).at_effort(1).contexts
    assert any(context.parent and context.stop_weight for context in contexts)


def test_a_kernel_that_fails_its_known_vector_writes_nothing(monkeypatch, make):
    monkeypatch.setattr(selfcheck, "known_vector_checksum", lambda: 0)
    selfcheck.check_kernel.cache_clear()
    with pytest.raises(CtwzipError, match="self-check"):
        bytemodel.encode(make("text", 100), 6)


def test_scoring_leaves_a_primed_model_unchanged(make):
    primed = bytemodel.Primed([make("text", 20_000)])
    like, unlike = make("text", 1000, seed=1), make("x86", 3000)
    first = primed.code_length(like)
    assert primed.code_length(unlike) / len(unlike) > 2 * first / len(like)
    assert primed.code_length(like) == first == pickle.loads(pickle.dumps(primed)).code_length(like)
