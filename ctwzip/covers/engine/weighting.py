"""The weighting recursion over the chain of cells that hold a row.

Level k predicts q_k = w_k ψ_k + (1 − w_k) q_next. Root-first, "next" is the level below, and this is
context-tree weighting; in the walk it is the level above. ψ_k mixes the local models φ of the level's
cells by their votes v, and is just φ unless trees overlap.

Unrolled, q is a mixture of the cells' φ, with shares that do not depend on the value predicted.
`share_out` finds the shares, for any kind of prediction, and `reweigh` applies Bayes' rule.
"""

import math

from ctwzip.covers.engine.cells import NONE, Cover, Floats, Likelihood
from ctwzip.jit import step

# A prediction leaves out the cells with a smaller share than this.
NEGLIGIBLE = 1e-5
# A weight stays this far from 0 and 1, so that no model is ever ruled out.
SLACK = 1e-13
DECISIVE_LOG_ODDS = -math.log(SLACK)
# No φ counts as less than this, in the unit of its chain, so that no prediction is zero.
_LEAST_LIKELIHOOD = 1e-200


@step
def branch_probability(cover: Cover, parent: int, child: int) -> float:
    """The posterior mean of the share of a cell's mass that lies in one of its halves."""
    prior, half = cover.plan.concentration, cover.cells[child]
    return float((half.count + prior * half.fraction) / (cover.cells[parent].count + prior))


@step
def child_holding(cover: Cover, cell: int, rows: Floats, row: int) -> int:
    node = cover.cells[cell]
    return int(node.child + (rows[row, node.column] >= node.threshold))


@step
def descend(cover: Cover, root: int, rows: Floats, row: int) -> int:
    """Fill the chain with a row's cells in the overlapping trees from `root` on; return its length.

    Each visit's likelihood starts as the probability of falling in the cell: 1 if the row is given.
    """
    chain, levels = cover.chain, 0
    for tree in range(chain.shape[1]):
        cell, level, reach = root + tree, 0, 1.0
        while True:
            if level == levels:
                levels += 1
                for other in range(chain.shape[1]):
                    chain[level, other].cell = NONE
            chain[level, tree].cell = cell
            chain[level, tree].likelihood = reach
            if cover.cells[cell].child == NONE:
                break
            child = child_holding(cover, cell, rows, row)
            if cover.plan.concentration > 0:
                reach *= branch_probability(cover, cell, child)
            cell, level = child, level + 1
    return levels


@step
def _level_at(cover: Cover, levels: int, turn: int) -> int:
    return levels - 1 - turn if cover.plan.walk else turn


@step
def share_out(cover: Cover, levels: int) -> None:
    """Set each visit's share of the prediction. The shares sum to 1."""
    chain, remaining = cover.chain, 1.0
    for turn in range(levels):
        level, votes, passed = _level_at(cover, levels, turn), 0.0, 0.0
        for visit in chain[level]:
            if visit.cell != NONE:
                votes += cover.cells[visit.cell].vote
        for visit in chain[level]:
            visit.share = 0.0
            if visit.cell != NONE:
                node = cover.cells[visit.cell]
                offered = remaining * node.vote / votes
                stop = node.stop if turn < levels - 1 else 1.0
                visit.share = max(offered * stop, _LEAST_LIKELIHOOD)
                passed += offered * (1 - stop)
        remaining = passed


@step
def blend(cover: Cover, levels: int, least_share: float) -> Likelihood:
    """The prediction q and the log of its unit, which becomes that of every visit's likelihood."""
    chain, log_unit, total = cover.chain, -math.inf, 0.0
    for level in range(levels):
        for visit in chain[level]:
            if visit.share > least_share:
                log_unit = max(log_unit, visit.log_unit)
    for level in range(levels):
        for visit in chain[level]:
            if visit.share > least_share:
                if visit.log_unit != log_unit:
                    visit.likelihood *= math.exp(visit.log_unit - log_unit)
                visit.likelihood = max(visit.likelihood, _LEAST_LIKELIHOOD)
                total += visit.share * visit.likelihood
    return total, log_unit


@step
def weight_of(log_odds: float) -> float:
    if abs(log_odds) < DECISIVE_LOG_ODDS:
        return 1 / (1 + math.exp(-log_odds))
    return SLACK if log_odds < 0 else 1 - SLACK


@step
def reweigh(cover: Cover, levels: int) -> None:
    """After `blend`: w ← w φ / q and v ← v φ / ψ, from the last level of the recursion to the first."""
    chain, following = cover.chain, 0.0
    for turn in range(levels - 1, -1, -1):
        level, votes, local, mixed = _level_at(cover, levels, turn), 0.0, 0.0, 0.0
        for visit in chain[level]:
            if visit.cell != NONE:
                node = cover.cells[visit.cell]
                weighted = visit.likelihood
                if turn < levels - 1:
                    weighted = node.stop * visit.likelihood + (1 - node.stop) * following
                    node.log_odds += math.log(visit.likelihood / following)
                    node.stop = weight_of(node.log_odds)
                votes += node.vote
                local += node.vote * visit.likelihood
                mixed += node.vote * weighted
        following = mixed / votes
        if chain.shape[1] > 1:
            for visit in chain[level]:
                if visit.cell != NONE:
                    node = cover.cells[visit.cell]
                    node.vote = max(node.vote * visit.likelihood * votes / local, SLACK)
