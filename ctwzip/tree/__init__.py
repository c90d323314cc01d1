"""The exact Bayesian context tree. docs/context-trees.md has a map of these modules."""

from ctwzip.tree.context_tree import ContextTree
from ctwzip.tree.depth import choose_depth
from ctwzip.tree.evaluation import Evaluation
from ctwzip.tree.fitted import FittedTree
from ctwzip.tree.mcmc import McmcRun
from ctwzip.tree.model import TreeModel
from ctwzip.tree.order import OrderPosterior

__all__ = [
    "ContextTree",
    "Evaluation",
    "FittedTree",
    "McmcRun",
    "OrderPosterior",
    "TreeModel",
    "choose_depth",
]
