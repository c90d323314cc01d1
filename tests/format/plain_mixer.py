"""Predicting, decoding and learning an exit, as docs/byte-model-format.md gives them."""

import struct
from collections import defaultdict
from dataclasses import dataclass
from functools import cache


def wrap(value):
    return (value + 32768 & 65535) - 32768


def plus(a, b):
    return max(-32768, min(a + b, 32767))


def times(a, b):
    return wrap(wrap(a) * wrap(b) + 16384 >> 15)


def fold(x, sign):
    return -1 - x if sign < 0 else x


def ratio(a, b):
    return int(32768 * struct.unpack("f", struct.pack("f", a / b))[0] // 1)


@cache
def stretch(p):
    x = 16384 - fold(p, p)
    e = x.bit_length() - 1
    return fold(28672 - (2048 * e + (2048 * x >> e) - 2048), p)


def squash(x):
    power = 30719 - 2 * min(fold(x, x), 15000)
    odds = (2048 + (power & 2047)) << (power >> 11) >> 11
    return fold(16384 - max(ratio(odds, odds + 32768), 1), x)


def echo(exit, node):
    levels = 5 - node.bit_length()
    if exit is None or (16 + exit) >> levels != node:
        return 0
    return 4096 if (16 + exit) >> (levels - 1) & 1 else -4096


def routes_of(tree):
    """For each group, the first exit that leads to each byte."""
    routes = [{} for _ in tree]
    for group in reversed(range(len(tree))):
        for exit, outcome in enumerate(tree[group]):
            for byte in routes[outcome - 256] if outcome >= 256 else [outcome]:
                routes[group].setdefault(byte, exit)
    return routes


@dataclass
class Slot:
    """The lists are indexed by node."""

    check: int
    history: int
    estimate: list
    rate: list
    weight: list

    def copy(self):
        return Slot(self.check, self.history, self.estimate[:], self.rate[:], self.weight[:])


@dataclass
class View:
    """What a context makes of one exit."""

    context: dict
    place: int
    copy: Slot
    prediction: list

    def input(self, node):
        stretched = stretch(self.prediction[node])
        return wrap(stretched - times(stretched, 256 * self.copy.rate[node] + self.copy.weight[node]))


class Mixer:
    def __init__(self, part, contexts, coder):
        self.contexts, self.coder, self.tuning = contexts, coder, part.tuning
        self.slot_bits, self.tree, self.routes = part.slot_bits, part.tree, routes_of(part.tree)
        self.slots, self.dither = defaultdict(lambda: Slot(0, 0, [0] * 16, [0] * 16, [0] * 16)), 0
        self.weights = defaultdict(int)  # A, B, M and S: a key is the name, the indices and the node.
        shares = max(sum(context["mix_share"] for context in contexts), 1)
        for k, context in enumerate(contexts):
            start = 2 * self.tuning["mix_start"] * context["mix_share"] // shares
            self.weights |= {("A", k, h, node): start for h in range(16) for node in range(1, 16)}
        self.mix_rates = defaultdict(lambda: self.scaled(self.tuning["mix_first_rate"]))
        long = min(max(part.n.bit_length() - 16, 0), 8)
        blend = (8 - long) * self.tuning["mix_short_rate"] + long * self.tuning["mix_long_rate"]
        self.settled = self.scaled(blend // 8)

    def scaled(self, rate):
        return min(10 * rate // (len(self.contexts) + 2), 32767)

    def predict(self, checks):
        views = []
        for context, check in zip(self.contexts, checks, strict=False):
            parent = views[context["parent"] - 1].prediction if context["parent"] else [0] * 16
            place = check * 0x5F356495 % 2**32 >> (32 - self.slot_bits)
            copy = self.slots[place].copy()
            if copy.check != check & 0xFFFF:
                rate, weight = [context["first_rate"]] * 16, [context["stop_weight"]] * 16
                copy = Slot(check & 0xFFFF, 0, parent[:], rate, weight)
            prediction = copy.estimate[:]
            if context["stop_weight"]:
                nodes = zip(parent, copy.estimate, copy.weight, strict=True)
                prediction = [wrap(above + times(own - above, 128 * weight)) for above, own, weight in nodes]
            views.append(View(context, place, copy, prediction))
        return views

    def terms(self, node, views, choices, expected, match_state):
        """Each weight's key and what it multiplies, in the order of the sum."""
        inputs = [*(view.input(node) for view in views), echo(expected, node), 4096]
        terms = [(("M", match_state, node), inputs[-2])]
        for k, view in enumerate(views):
            h, last_exit = divmod(view.copy.history, 16)
            terms += [(("A", k, h, node), inputs[k]), (("B", k, h, node), echo(last_exit, node))]
        for selector, choice in enumerate(choices):
            terms += [(("S", selector, choice, i, node), value) for i, value in enumerate(inputs)]
        return terms

    def decode_exit(self, group, checks, match):
        """The byte, or 256 plus the next group."""
        views = self.predict(checks)
        choices = [check >> (32 - min(self.slot_bits - 4, 11)) for check in checks[len(views) :]]
        expected = self.routes[group].get(match >> 24) if match else None
        self.coder.make_room(65536)
        self.dither = (self.dither + 157) % 2**16
        node = 1
        for level in (3, 2, 1, 0):  # Nodes share nothing, so each can learn before the next predicts.
            terms, total = self.terms(node, views, choices, expected, match >> 16 & 15), 0
            for key, value in terms:
                total = plus(total, times(self.weights[key], value))
            chance = squash(total)
            spare = self.coder.size - 2 ** (level + 1)
            turn = self.coder.split(2**level + ((2 * chance + 32769) * spare >> 16))
            goal = 16383 if turn else -16384
            self.learn_weights(group, node, terms, goal - chance)
            for view in views:
                self.learn_node(view, node, goal, -turn)
            node = 2 * node + turn
        for view in views:
            self.write_slot(view, node - 16)
        return self.tree[group][node - 16]

    def learn_weights(self, group, node, terms, miss):
        rate = self.mix_rates[group, node]
        error = times(miss, rate)
        self.mix_rates[group, node] = wrap(rate - times(rate - self.settled, self.tuning["mix_decay"]))
        echoed, selected = times(error, self.tuning["echo_rate"]), times(error, self.tuning["selector_rate"])
        errors = {"A": error, "B": echoed, "M": echoed, "S": selected}
        for key, value in terms:
            self.weights[key] = plus(self.weights[key], times(errors[key[0]], value))

    def learn_node(self, view, node, goal, y):
        copy, tuning = view.copy, self.tuning
        estimate, r = copy.estimate[node], 256 * copy.rate[node]
        copy.estimate[node] = wrap(estimate + times(goal - estimate, r))
        slower = wrap(r - times(times(r, r), tuning["rate_decay"]) + (self.dither & 255))
        copy.rate[node] = max(slower, 256 * view.context["last_rate"]) >> 8
        if view.context["stop_weight"]:
            own, both = 16383 - fold(estimate, y), (16383 - fold(view.prediction[node], y)) | 1
            drift = (32767 - tuning["weight_memory"]) * tuning["weight_prior"] >> 15
            share = ratio(min(times(128 * copy.weight[node], own), both - 1), both)
            copy.weight[node] = wrap(times(share, tuning["weight_memory"]) + drift) >> 7

    def write_slot(self, view, exit):
        history = view.copy.history
        if history == 0 and self.slots[view.place].history >= 64 and self.dither & 0x700:
            return
        t = 2 * (history >> 4) + (exit == history & 15)
        h = 1 if history < 16 else t if t < 16 else 8 + (t & 7)
        view.copy.history = 16 * h + exit
        self.slots[view.place] = view.copy
