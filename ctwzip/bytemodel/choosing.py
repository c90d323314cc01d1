"""The encoder's choice of settings for a part, from its content and the level."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ctwzip.bytemodel.bytetree import TEXT_ORDER, fit_tree
from ctwzip.bytemodel.description import presets
from ctwzip.bytemodel.filters import apply_filter
from ctwzip.bytemodel.levels import LEVELS, Level
from ctwzip.bytemodel.machine import Machine
from ctwzip.bytemodel.samples import fit_samples
from ctwzip.bytemodel.settings import MIN_SLOT_BITS, Filter, Settings
from ctwzip.bytemodel.survey import Content, byte_counts
from ctwzip.coder import Encoder

_STREAM_BYTES = 1 << 21  # Shorter streams lose too much, and their tables nearly fit the cache anyway.
_OWN_TREE_BYTES = 1 << 19  # A tree takes up to 500 bytes to write down.
_TRIAL_BYTES = 1 << 15  # From this length on, a part may be an array of numbers.


def choose_settings(data: NDArray[np.uint8], content: Content, level: Level) -> Settings:
    settings = plain_settings(content, level, len(data))
    if content.kind in ("binary", "records") and len(data) >= _TRIAL_BYTES:
        as_samples = _as_samples(data, settings)
        if _trial_bits(data, as_samples) < 0.97 * _trial_bits(data, settings):
            return as_samples
    if content.kind == "text" and len(data) >= _OWN_TREE_BYTES:
        return replace(settings, tree=fit_tree(byte_counts(data), TEXT_ORDER))
    return settings


def plain_settings(content: Content, level: Level, length: int) -> Settings:
    """Settings that hold for any bytes of about this length."""
    wanted_slots = length * (2 + level.effort) // 2
    return Settings(
        model=presets()[content.kind]["id"],
        effort=level.effort,
        slot_bits=min(max(wanted_slots.bit_length(), MIN_SLOT_BITS), level.slot_bits),
        streams=level.streams if length >= _STREAM_BYTES else 1,
        skip=level.skip,
        stride=content.stride,
        filter=Filter.X86 if content.kind == "x86" else Filter.NONE,
    )


def _as_samples(data: NDArray[np.uint8], settings: Settings) -> Settings:
    """The settings for the size of sample that is best predicted."""
    sizes = {Filter.SAMPLES8: 1, Filter.SAMPLES16: 2, Filter.SAMPLES32: 4}
    fits = {kind: fit_samples(data, size, settings.stride) for kind, size in sizes.items()}
    kind = min(fits, key=lambda kind: fits[kind][2])
    stride, coefficients, _ = fits[kind]
    return replace(
        settings, model=presets()["samples"]["id"], filter=kind, stride=stride, coefficients=coefficients
    )


def _trial_bits(data: NDArray[np.uint8], settings: Settings) -> float:
    """The code length of a piece from the middle, at a low effort."""
    size = min(max(len(data) // 32, 1 << 13), 1 << 17)
    piece = data[(len(data) - size) // 16 * 8 :][:size]
    settings = replace(settings, effort=LEVELS[2].effort, slot_bits=size.bit_length(), streams=1)
    encoder = Encoder()
    Machine(settings, size).encode(apply_filter(piece, settings), encoder)
    return encoder.bits
