"""How one tree differs from another, in words."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ctwzip.tree import FittedTree

_CHANGES_SHOWN = 4


def differences(model: "FittedTree", best: "FittedTree") -> str:
    """The contexts that this tree splits and the best does not, and its leaves that the best tree splits."""
    from ctwzip.tree.labels import spell

    splits = sorted(sorted(_inner(model) - _inner(best)), key=len)
    prunes = sorted(sorted(_inner(best) & set(model.paths)), key=len)
    changes = [("splits", path) for path in splits] + [("prunes", path) for path in prunes]
    shown = [f"{verb} {spell(path, best.alphabet)}" for verb, path in changes[:_CHANGES_SHOWN]]
    return ", ".join(shown) + ", ..." * (len(changes) > _CHANGES_SHOWN)


def _inner(model: "FittedTree") -> set[tuple[int, ...]]:
    inner = set()
    for path in model.paths:
        while path and path[:-1] not in inner:
            path = path[:-1]
            inner.add(path)
    return inner
