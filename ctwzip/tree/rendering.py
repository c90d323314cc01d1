"""A tree model as text for a terminal, and as DOT."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctwzip.tree.chain import Shape
from ctwzip.tree.labels import show

_SYMBOLS_SHOWN = 8
_LINES_SHOWN = 400
_LEVELS_INDENTED = 16


def law_text(law: NDArray[np.float64], alphabet: tuple[Any, ...]) -> str:
    """Each symbol with its chance or, of many symbols, the likeliest few."""
    many = len(law) > _SYMBOLS_SHOWN
    codes = np.argsort(-law, kind="stable")[: _SYMBOLS_SHOWN // 2].tolist() if many else range(len(law))
    return "  ".join(f"{show(alphabet[code])}:{law[code]:.3f}" for code in codes) + "  ..." * many


def outline(shape: Shape, alphabet: tuple[Any, ...], note: Callable[[int], str]) -> str:
    """One line for each context. Each level down is one symbol further into the past."""
    lines: list[str] = []
    stack, leaves_shown = [(0, "", "", "(root)")], 0
    while stack and len(lines) < _LINES_SHOWN:
        node, indent, branch, name = stack.pop()
        first = int(shape.first_child[node])
        # Past a certain depth the margin gives way to a number, so that a deep tree still fits a screen.
        margin = indent if len(indent) <= 3 * _LEVELS_INDENTED else f"[{len(indent) // 3 + 1}] "
        lines.append(margin + branch + name + ("" if first else f"  → {note(shape.leaf[node])}"))
        leaves_shown += not first
        indent += {"": "", "├─ ": "│  ", "└─ ": "   "}[branch]
        for code in reversed(range(len(alphabet) if first else 0)):
            stack.append(
                (first + code, indent, "├─ " if code + 1 < len(alphabet) else "└─ ", show(alphabet[code]))
            )
    if stack:
        lines.append(f"... and {np.count_nonzero(shape.first_child == 0) - leaves_shown:,} more leaves")
    return "\n".join(lines)


def dot(shape: Shape, alphabet: tuple[Any, ...], note: Callable[[int], str]) -> str:
    lines = ["digraph context_tree {", "  rankdir=RL;", "  node [shape=point];"]
    for node, first in enumerate(shape.first_child.tolist()):
        if first:
            lines += [
                f"  n{node} -> n{first + code} [label={_quoted(show(label))}];"
                for code, label in enumerate(alphabet)
            ]
        else:
            lines.append(f"  n{node} [shape=box, label={_quoted(note(shape.leaf[node]))}];")
    return "\n".join([*lines, "}", ""])


def _quoted(text: str) -> str:
    """Graphviz reads backslash escapes and HTML entities inside quotes."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'
