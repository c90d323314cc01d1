import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ctwzip.bytemodel.bytetree import NO_EXIT, TEXT_ORDER, checked_tree, fit_tree, routes
from ctwzip.bytemodel.filters import apply_filter
from ctwzip.bytemodel.repeats import cut_repeats, find_repeats, paste_repeats
from ctwzip.bytemodel.samples import fit_samples
from ctwzip.bytemodel.settings import SAMPLE_SIZES, TAPS, Filter, Settings
from ctwzip.bytemodel.survey import Content, survey
from ctwzip.bytemodel.words import lengthen, shorten


def array(data):
    return np.frombuffer(bytes(data), np.uint8)


def filtered(data, **fields):
    settings = Settings(3, 1, 10, **fields)
    result = apply_filter(array(data), settings)
    assert apply_filter(result, settings, undo=True).tobytes() == bytes(data)
    return result.tobytes()


@given(st.lists(st.sampled_from([0xE8, 0, 0xFF, 1, 0x80])))
def test_overlapping_calls_come_back(code):
    filtered(code, filter=Filter.X86)


def test_calls_of_one_function_become_alike():
    code = b"".join(b"\xe8" + (7 - at).to_bytes(4, "little", signed=True) for at in (0, 5, 10))
    assert filtered(code, filter=Filter.X86) == b"\xe8\0\0\7\0" * 3


@given(
    st.binary(max_size=300),
    st.sampled_from(list(SAMPLE_SIZES)),
    st.integers(0, 50),
    st.tuples(*[st.integers(-32768, 32767)] * len(TAPS)),
)
def test_samples_come_back_under_any_predictor(data, kind, stride, coefficients):
    filtered(data, filter=kind, stride=stride, coefficients=coefficients)


def test_the_rows_of_an_image_are_found_and_predicted():
    random = np.random.default_rng(0)
    image = (random.integers(0, 900, (200, 1)) + random.integers(0, 900, 333)).astype("<u2")
    stride, coefficients, _ = fit_samples(array(image), 2, 0)
    assert stride % 666 == 0 < stride
    residuals = filtered(image, filter=Filter.SAMPLES16, stride=stride, coefficients=coefficients)
    assert np.median(np.frombuffer(residuals, ">u2")) <= 2


WORDS = [
    b"the",
    b"The",
    b"THE",
    b"of",
    b"a",
    b"x" * 16,
    b"x" * 17,
    "вода".encode(),
    b" ",
    b"\n",
    b"\1",
    b"\2",
    b"\0",
]


@given(st.lists(st.sampled_from(WORDS) | st.binary(max_size=3), min_size=1), st.booleans())
def test_words_come_back_even_where_the_text_holds_codes(pieces, all_spare):
    text = array(b"".join(pieces) * 20 + b" ")
    result, dictionary = shorten(text, np.zeros(256) if all_spare else np.bincount(text, minlength=256)) or (
        0,
        0,
    )
    assert not dictionary or np.array_equal(lengthen(result, dictionary, len(text)), text)


def test_common_words_take_one_or_two_bytes():
    words = [bytes(word) for word in np.random.default_rng(0).integers(97, 123, (500, 8), np.uint8)]
    text = array(b" ".join(words * 20))
    result, dictionary = shorten(text, np.bincount(text, minlength=256))
    assert len(result) == 500 * 9 + 20 * (42 * 2 + 458 * 3) - 1
    assert np.array_equal(lengthen(result, dictionary, len(text)), text)


@given(
    st.lists(st.tuples(st.integers(0, 3000), st.integers(1, 3000), st.integers(1, 4)), min_size=1, max_size=9)
)
def test_repeats_come_back(make, pieces):
    noise = make("noise", 6000)
    data = array(b"".join(bytes(noise[start : start + size]) * count for start, size, count in pieces))
    repeats = find_repeats(data, 512)
    assert np.array_equal(paste_repeats(cut_repeats(data, repeats), repeats), data)


@given(st.dictionaries(st.integers(0, 255), st.integers(1, 10**6), min_size=1), st.integers(0, 1))
def test_a_fitted_tree_reaches_every_byte_that_occurs(occurring, floor):
    counts = np.array([occurring.get(byte, floor) for byte in range(256)])
    assert np.all(routes(checked_tree(fit_tree(counts, TEXT_ORDER)))[0, counts > 0] != NO_EXIT)


def test_a_fitted_tree_copes_with_nearly_all_bytes_under_one_exit():
    counts = np.ones(256, int)
    counts[:11], counts[11:14] = 97_560, 1_000_000
    assert np.all(routes(checked_tree(fit_tree(counts)))[0] != NO_EXIT)


def test_the_survey_names_each_stretch(make):
    expected = [Content("text"), Content("noise"), Content("records", 13), Content("dna"), Content("x86")]
    data = array(np.concatenate([make(content.kind, 1 << 17) for content in expected]))
    assert survey(data) == [(content, 1 << 17) for content in expected]
