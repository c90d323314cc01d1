"""A slow decoder of exact payloads that follows docs/exact-coding.md, and shares no code with ctwzip."""

from collections import Counter
from dataclasses import dataclass, field, replace
from fractions import Fraction

from tests.format.plain_fields import Fields, RangeDecoder


def rounded(value):
    """To 53 bits, with no bound on the exponent."""
    scale = Fraction(2) ** (value.numerator.bit_length() - value.denominator.bit_length())
    return Fraction(float(value / scale)) * scale


def choice(coder, chance):
    coder.make_room(2**19)
    return coder.split(1 + int(chance * (coder.size - 2)))


@dataclass
class Node:
    top: int
    depth: int
    context: list
    odds: Fraction | None = None
    counts: Counter = field(default_factory=Counter)
    children: dict = field(default_factory=dict)


class Model:
    def __init__(self, size, depth):
        self.size, self.depth = size, depth
        self.root = Node(0, 0, [], self.prior(1))

    def prior(self, length):
        return rounded(Fraction(2 ** ((self.size - 1) * length) - 1))

    def cut(self, node, shared):
        child = replace(node, top=shared + 1, counts=node.counts.copy())
        upper, lower = self.prior(shared - node.top + 1), self.prior(node.depth - shared)
        if node.depth == self.depth:
            node.odds = upper
        else:
            ratio = rounded(node.odds / self.prior(node.depth - node.top + 1))
            child.odds = rounded(ratio * lower)
            node.odds = rounded(
                rounded(rounded(upper * ratio) * rounded(1 + lower)) / rounded(1 + child.odds)
            )
        node.depth, node.children = shared, {child.context[shared]: child}

    def path(self, context):
        node, path = self.root, []
        while node:
            shared = next((i for i in range(node.depth) if node.context[i] != context[i]), None)
            if shared is not None:
                self.cut(node, shared)
            if node.depth == self.depth or node.odds >= 2**128:
                stop, go = 1.0, 0.0
            elif node.odds < 2.0**-128:
                stop, go = 0.0, 1.0
            else:
                go = 1 / (1 + float(node.odds))
                stop = float(node.odds) * go
            path.append((node, 1 / (node.counts.total() + self.size / 2), stop, go))
            node = node.children.get(context[node.depth]) if node.depth < self.depth else None
        return path

    def symbol(self, path, coder):
        reach, total, mixed = 1.0, 0.0, []
        for node, unit, stop, go in path:
            if reach >= 2.0**-64:
                mixed.append((reach * stop * unit, node.counts))
                total += mixed[-1][0]
                reach *= go

        def below(limit):
            mass = (0.5 * total + reach / self.size) * limit
            for weight, counts in mixed:
                mass += weight * sum(count for symbol, count in counts.items() if symbol < limit)
            return mass

        low, high = 0, self.size
        while high - low > 1:
            middle = (low + high) // 2
            upper = choice(coder, (below(high) - below(middle)) / (below(high) - below(low)))
            low, high = (middle, high) if upper else (low, middle)
        return low

    def learn(self, path, context, symbol):
        last, unit, _, _ = path[-1]
        if last.depth == self.depth:
            chance = (last.counts[symbol] + 0.5) * unit
            last.counts[symbol] += 1
            path = path[:-1]
        else:
            chance = 1 / self.size
            last.children[context[last.depth]] = Node(
                last.depth + 1, self.depth, context, None, Counter([symbol])
            )
        for node, unit, stop, go in reversed(path):
            own = (node.counts[symbol] + 0.5) * unit
            node.odds = rounded(node.odds * Fraction(own / chance))
            chance = stop * own + go * chance
            node.counts[symbol] += 1


def decode(payload, length):
    """The values of a sound payload, as a list."""
    if not length:
        return []
    fields = Fields(payload)
    depth, values = fields.number(10_000), []
    for _ in range(fields.number()):
        first = fields.number(2**64 - 1) + (values[-1] + 1 if values else 0)
        values += range(first, first + fields.number() + 1)
    if len(values) == 1:
        return values * length
    model, coder, symbols = Model(len(values), depth), RangeDecoder(fields.rest()), []
    for position in range(length):
        context = symbols[position - depth :][::-1]
        path = model.path(context) if position >= depth else []
        symbols.append(model.symbol(path, coder))
        if path:
            model.learn(path, context, symbols[-1])
    return [values[symbol] for symbol in symbols]
