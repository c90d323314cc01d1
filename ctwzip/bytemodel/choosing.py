"""The encoder's choice of settings for a part, from its content and the level."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ctwzip.bytemodel.bytetree import TEXT_ORDER, fit_tree
from ctwzip.bytemodel.description import presets
from ctwzip.bytemodel.filters import apply_filter
from ctwzip.bytemodel.levels import Level
from ctwzip.bytemodel.machine import Machine, read_only
from ctwzip.bytemodel.samples import fit_samples
from ctwzip.bytemodel.settings import MIN_SLOT_BITS, SAMPLE_SIZES, Filter, Settings
from ctwzip.bytemodel.survey import Content, byte_counts
from ctwzip.bytemodel.words import shorten
from ctwzip.coder import Encoder

_LONG_PART = 1 << 18  # Enough to pay for a dictionary, and for the 300 bytes of a tree of its own.
_WORDS_SHARE = 0.9  # A dictionary that leaves more of the text than this is not worth its time.
_TRIAL_PART = 1 << 15  # Enough to pay for a trial as an array of numbers.


def choose_settings(
    data: NDArray[np.uint8], content: Content, level: Level
) -> tuple[NDArray[np.uint8], Settings]:
    """The part as its model is to see it, and the settings."""
    data = read_only(data)
    if content.kind == "text" and len(data) >= _LONG_PART:
        return _as_long_text(data, level)
    settings = plain_settings(content, level, len(data))
    if content.kind in ("binary", "records") and len(data) >= _TRIAL_PART:
        as_samples = _as_samples(data, settings)
        if _trial_size(data, as_samples) < 0.97 * _trial_size(data, settings):
            settings = as_samples
    data = read_only(apply_filter(data, settings))
    # A fitted tree halves the steps of residuals. It saves other binary data a tenth, and costs it up to 1%.
    if len(data) >= _LONG_PART and (settings.coefficients or (level.effort <= 3 and content.kind != "dna")):
        settings = replace(settings, tree=fit_tree(byte_counts(data)))
    return data, settings


def plain_settings(content: Content, level: Level, length: int) -> Settings:
    """Settings that hold for any bytes of about this length."""
    wanted_slots = length * (4 + level.effort) // 4
    return Settings(
        model=presets()[content.kind]["id"],
        effort=level.effort,
        slot_bits=min(max(wanted_slots.bit_length(), MIN_SLOT_BITS), level.slot_bits),
        streams=min(level.streams, 1 << (length // (2 * level.stream_bytes)).bit_length()),
        skip=level.skip,
        stride=content.stride,
        filter=Filter.X86 if content.kind == "x86" else Filter.NONE,
    )


def _as_long_text(text: NDArray[np.uint8], level: Level) -> tuple[NDArray[np.uint8], Settings]:
    counts = byte_counts(text)
    settings = plain_settings(Content("text"), level, len(text))
    shortened = shorten(text, counts)
    if shortened and len(shortened[0]) < _WORDS_SHARE * len(text):
        text, dictionary = read_only(shortened[0]), shortened[1]
        counts = byte_counts(text)
        settings = plain_settings(Content("words"), level, len(text))
        settings = replace(settings, filter=Filter.WORDS, dictionary=dictionary)
    return text, replace(settings, tree=fit_tree(counts, TEXT_ORDER))


def _as_samples(data: NDArray[np.uint8], settings: Settings) -> Settings:
    """The settings for the size of sample that is best predicted."""
    fits = {kind: fit_samples(data, size, settings.stride) for kind, size in SAMPLE_SIZES.items()}
    kind = min(fits, key=lambda kind: fits[kind][2])
    stride, coefficients, _ = fits[kind]
    return replace(
        settings, model=presets()["samples"]["id"], filter=kind, stride=stride, coefficients=coefficients
    )


def _trial_size(data: NDArray[np.uint8], settings: Settings) -> int:
    """The coded size of a piece from the middle, at a low effort, whatever the level."""
    size = min(max(len(data) // 32, 1 << 13), 1 << 17)
    piece = data[(len(data) - size) // 16 * 8 :][:size]
    settings = replace(settings, effort=2, slot_bits=size.bit_length(), streams=1, skip=6)
    encoder = Encoder()
    Machine(settings, size).encode(apply_filter(piece, settings), encoder)
    return len(encoder.finish())
