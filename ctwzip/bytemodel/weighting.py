"""Context-tree weighting, on the 15 binary nodes of a group at once.

A *slot* is one cache line that holds what a context knows about a group, as two vectors. Lanes 1 to 15
are the nodes, in heap order.

- The *estimate*: each node's chance of a 1, less a half, in 32768ths. Lane 0 checks the hash.
- The *pace*: each node's learning rate in the high byte, and its stop weight in the low byte. Lane 0 is the
  slot's *history*: its last exit, under a note of whether the last few visits repeated the one before.

Contexts are visited from short to long. Each weighs its own estimate against its parent's prediction.
"""

import numpy as np

from ctwzip.bytemodel.state import FIRST_PACES, PREDICTIONS, Model, Stream, Vectors
from ctwzip.jit import step
from ctwzip.lanes import Lanes, i64, least, load, most, prefetch, ratio, store, times

HALF = 1 << 14
_RATE, _STOP_WEIGHT = 0x7F00, 0x00FF
_PROVEN = 4 << 4  # The history of a slot with three visits or more.


@step
def locate_slots(model: Model, stream: Stream, vectors: Vectors) -> None:
    """Hash each pattern with the group, and start fetching the contexts' slots."""
    for vector in range(i64(model.hash_vectors)):
        mixed = (load(stream.hashes, vector) + i64(stream.group) * 0x3D4D51CB) * 0x2C9277B5
        check = mixed ^ mixed >> 15
        store(stream.checks, vector, check)
        store(stream.slots, vector, (check * 0x5F356495 >> model.slot_shift << 1) + model.first_slot)
    for context in range(i64(model.contexts)):
        prefetch(vectors, i64(stream.slots[context]) * 16)


@step
def predict(model: Model, stream: Stream, vectors: Vectors, context: int) -> tuple[Lanes, Lanes, int]:
    """A context's weighted prediction, and its slot's pace and history. A new slot copies its parent."""
    slot = i64(stream.slots[context])
    parent = PREDICTIONS + i64(model.parents[context])
    known = vectors[slot * 16] == np.int16(stream.checks[context])
    pace_at = slot + 1 if known else FIRST_PACES + context
    own, pace = load(vectors, slot if known else parent), load(vectors, pace_at)
    history = i64(vectors[pace_at * 16]) & 255
    store(model.estimates, 2 * context, own)
    store(model.estimates, 2 * context + 1, pace)
    model.histories[context] = history
    prediction = _weigh(own, load(vectors, parent), _stop_weight(pace)) if model.weighted[context] else own
    store(vectors, PREDICTIONS + 1 + context, prediction)
    return prediction, pace, history


@step
def _stop_weight(pace: Lanes) -> Lanes:
    return (pace & _STOP_WEIGHT) << 7


@step
def _weigh(own: Lanes, shorter: Lanes, stop_weight: Lanes) -> Lanes:
    """Mix a context's own estimate with the prediction of the shorter contexts above it."""
    return shorter + times(own - shorter, stop_weight)


@step
def _posterior(stop_weight: Lanes, own: Lanes, prediction: Lanes, turns: Lanes) -> Lanes:
    """Bayes' rule: the weight grows by how much likelier the context alone made the outcome."""
    own_chance = HALF - 1 - (own ^ turns)
    chance = HALF - 1 - (prediction ^ turns) | 1
    return ratio(least(times(stop_weight, own_chance), chance - 1), chance)


@step
def outcome(turns: Lanes) -> Lanes:
    """The estimate that would have been certain of these turns."""
    return turns ^ -HALF


@step
def update_slot(model: Model, stream: Stream, vectors: Vectors, context: int, way: int) -> None:
    """Teach the nodes on the way to an exit. A newcomer seldom displaces a slot that has proved useful."""
    slot, history = i64(stream.slots[context]), model.histories[context]
    if (history == 0) & (vectors[slot * 16 + 16] >= _PROVEN) & (model.dither & 0x700 != 0):
        return
    path, turns = load(model.paths, way), load(model.turns, way)
    own, pace = load(model.estimates, 2 * context), load(model.estimates, 2 * context + 1)
    rate = pace & _RATE
    # The rate falls about as 1 / visits. Dither carries it through steps smaller than its last bit.
    slower = rate - times(times(rate, rate), model.rate_decay) + (model.dither & 255)
    new_pace = most(slower, load(model.last_rates, context)) & _RATE
    if model.weighted[context]:
        weight = _posterior(_stop_weight(pace), own, load(vectors, PREDICTIONS + 1 + context), turns)
        new_pace = new_pace | times(weight, model.weight_memory) + model.weight_drift >> 7
    store(vectors, slot, own + (times(outcome(turns) - own, rate) & path))
    store(vectors, slot + 1, pace ^ (pace ^ new_pace) & path)
    vectors[slot * 16] = stream.checks[context]
    vectors[slot * 16 + 16] = model.next_history[history, np.uintp(way)]
