"""The final mix: a logistic regression on the contexts' predictions, learnt online, for each node.

Log-odds are in bits: inputs in 2048ths, weights in 16384ths, and so their products in 1024ths. An input's
weight is the sum of one that its slot's history picks and one that each selector picks.
"""

from ctwzip.bytemodel.bytetree import EXITS, NO_EXIT
from ctwzip.bytemodel.features import MATCH
from ctwzip.bytemodel.state import (
    HISTORIES,
    HISTORY_WEIGHTS,
    INPUTS,
    MATCH_WEIGHTS,
    SELECTED_WEIGHTS,
    Model,
    Stream,
    Vectors,
)
from ctwzip.bytemodel.weighting import HALF, outcome, predict, update_slot
from ctwzip.jit import step
from ctwzip.lanes import Lanes, exp2, i64, least, load, log2, most, ratio, saturating_add, store, times

_FIFTEEN_BITS = 15 << 11


@step
def _stretch(estimate: Lanes) -> Lanes:
    """Log-odds of a kind: -log2(2 (1 - p)) above a half, and its mirror image below."""
    sign = estimate >> 15
    return (14 << 11) - log2(HALF - (estimate ^ sign)) ^ sign


@step
def _squash(log_odds: Lanes) -> Lanes:
    """1 / (1 + 2**-log_odds), as an estimate."""
    sign = log_odds >> 15
    odds_against = exp2(_FIFTEEN_BITS - 1 - (least(log_odds ^ sign, 15000) << 1))
    return HALF - most(ratio(odds_against, odds_against ^ -32768), 1) ^ sign


@step
def _history_weights(context: int, history: int) -> int:
    return HISTORY_WEIGHTS + 2 * (context * HISTORIES + (history >> 4))


@step
def _add_input(total: Lanes, vectors: Vectors, weight_at: int, value: Lanes) -> Lanes:
    return saturating_add(total, times(load(vectors, weight_at), value))


@step
def _train(vectors: Vectors, weight_at: int, value: Lanes, error: Lanes) -> None:
    store(vectors, weight_at, saturating_add(load(vectors, weight_at), times(error, value)))


@step
def _match_weight(stream: Stream) -> int:
    return MATCH_WEIGHTS + (i64(stream.features[MATCH]) >> 16 & 15)


@step
def mix(model: Model, stream: Stream, vectors: Vectors) -> None:
    """Set `model.chances` to the prediction for each node of the stream's group."""
    contexts = i64(model.contexts)
    match = i64(stream.features[MATCH])
    guessed_way = i64(model.routes[stream.group, match >> 24])
    match_echo = load(model.echoes, guessed_way if match else NO_EXIT)
    store(vectors, INPUTS + contexts, match_echo)
    total = times(load(vectors, _match_weight(stream)), match_echo)
    for context in range(contexts):
        prediction, pace, history = predict(model, stream, vectors, context)
        log_odds = _stretch(prediction)
        log_odds = log_odds - times(log_odds, pace)  # An estimate that still moves fast is not yet sure.
        store(vectors, INPUTS + context, log_odds)
        weights = _history_weights(context, history)
        total = _add_input(total, vectors, weights, log_odds)
        total = _add_input(total, vectors, weights + 1, load(model.echoes, history & EXITS - 1))
    for selector in range(i64(model.selectors)):
        choice = i64(stream.checks[contexts + selector]) >> 32 - model.selector_bits
        weights = SELECTED_WEIGHTS + (selector << model.selector_bits | choice) * (contexts + 2)
        model.weight_sets[selector] = weights
        for at in range(contexts + 2):
            total = _add_input(total, vectors, weights + at, load(vectors, INPUTS + at))
    store(model.chances, 0, _squash(total))


@step
def learn(model: Model, stream: Stream, vectors: Vectors, way: int) -> None:
    """Move the weights down the gradient of the code length of an exit, and update the contexts."""
    contexts = i64(model.contexts)
    path = load(model.paths, way)
    rate = load(model.mix_rates, stream.group)
    error = times(outcome(load(model.turns, way)) - load(model.chances, 0), rate) & path
    store(model.mix_rates, stream.group, rate - (times(rate - model.mix_last_rate, model.mix_decay) & path))
    echo_error, selector_error = times(error, model.echo_rate), times(error, model.selector_rate)
    model.dither += 157
    _train(vectors, _match_weight(stream), load(vectors, INPUTS + contexts), echo_error)
    for context in range(contexts):
        history = i64(model.histories[context])
        weights = _history_weights(context, history)
        _train(vectors, weights, load(vectors, INPUTS + context), error)
        _train(vectors, weights + 1, load(model.echoes, history & EXITS - 1), echo_error)
        update_slot(model, stream, vectors, context, way)
    for selector in range(i64(model.selectors)):
        weights = i64(model.weight_sets[selector])
        for at in range(contexts + 2):
            _train(vectors, weights + at, load(vectors, INPUTS + at), selector_error)
