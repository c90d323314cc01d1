import numpy as np
import pytest

from corpora.sources import random_chain
from ctwzip import ContextTree, InputError, SequenceClassifier
from ctwzip.symbols import to_symbols

SOURCES = {name: random_chain(3, 2, seed) for seed, name in enumerate("xyz")}


@pytest.fixture(scope="module")
def classifier():
    return SequenceClassifier(depth=2, alphabet=3).fit(
        [each.sample(3000) for each in SOURCES.values()], SOURCES
    )


def test_pieces_go_to_their_sources(classifier):
    pieces = [source.sample(100, seed) for source in SOURCES.values() for seed in range(1, 11)]
    assert classifier.score(pieces, np.repeat([*SOURCES], 10)) == 1
    assert classifier.model_ == "context tree"


def test_the_posterior_is_in_proportion_to_each_trees_chance_of_all_the_symbols(classifier):
    piece, chances = [0, 2, 1, 1, 0, 2], []
    for source in SOURCES.values():
        tree = ContextTree(2).fit(source.sample(3000))
        chances.append(np.prod([tree.predict_proba(piece[:at])[piece[at]] for at in range(len(piece))]))
    assert classifier.code_lengths([piece])[0] == pytest.approx(-np.log2(chances))
    assert classifier.predict_proba([piece])[0] == pytest.approx(chances / np.sum(chances))


def test_each_sequence_of_one_symbols_is_an_example(classifier):
    pieces = [[0, 1, None, 2, 2], [None], [1], [2, 0, 0, 1]]
    each = classifier.code_lengths(pieces)
    np.testing.assert_allclose(classifier.code_lengths(to_symbols(pieces)), each)
    np.testing.assert_allclose(classifier.code_lengths([to_symbols(pieces)]), [each.sum(axis=0)])


def test_reads_may_have_gaps_another_case_and_new_symbols():
    classifier = SequenceClassifier().fit(["ACGT" * 50, "AANAA", "ATGC" * 50], [1, 1, 2])
    assert classifier.predict(["acgtNNacgt", "ATGCA!TGCATGC"]).tolist() == [1, 2]


def test_a_label_may_be_a_tuple():
    classifier = SequenceClassifier().fit(["ab" * 50, "aabb" * 25], [("a", 1), ("a", 2)])
    assert classifier.predict(["abab"]).tolist() == [("a", 1)]
    assert classifier.score(["abbaabba"], [("a", 2)]) == 1


def test_prose_and_bytes_take_the_byte_model():
    english = "the quick brown fox jumps over the lazy dog, and then the dog runs off with the fox. "
    german = "zwölf Boxkämpfer jagen Viktor quer über den großen Sylter Deich, und dann sind sie müde. "
    for spell in str, str.encode:
        classifier = SequenceClassifier().fit([spell(english * 3), spell(german * 3)], ["en", "de"])
        assert classifier.model_ == "byte model"
        assert classifier.predict([spell("über den Deich"), spell("over the dog")]).tolist() == ["de", "en"]


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda _: SequenceClassifier("svm"), "no model"),
        (lambda _: SequenceClassifier(level=0), "from 1 to 9"),
        (lambda _: SequenceClassifier("bytes", depth=3), "for the tree"),
        (lambda _: SequenceClassifier().predict(["ab"]), "fit it first"),
        (lambda _: SequenceClassifier().fit(["ab", "ba"], "x"), "2 examples and 1 labels"),
        (lambda _: SequenceClassifier().fit(["ab", "ba"], "xx"), "two classes"),
        (lambda _: SequenceClassifier().fit(["ab", ""], "xy"), "'y' are empty"),
        (lambda _: SequenceClassifier(depth=5).fit(["ab", "ba"], "xy"), "smaller depth"),
        (lambda fitted: fitted.predict("012"), "a list of examples"),
        (lambda fitted: fitted.predict([0, 1, 2]), "no sequence"),
        (lambda fitted: fitted.predict([[0], []]), "example 1 .* no symbols"),
        (lambda fitted: fitted.predict([[None]]), "example 0 .* no symbols"),
        (lambda fitted: fitted.predict([[0, 5]]), "not in the alphabet"),
    ],
)
def test_bad_input_is_refused(classifier, use, message):
    with pytest.raises(InputError, match=message):
        use(classifier)
