"""What all pictures share: a figure free of pyplot's global state, one style, and saving."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ctwzip.errors import InputError, import_extra

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#f0e442", "#000000")
GREY = "#777777"

_FILE_TYPES = ("png", "svg", "pdf", "eps", "jpg", "jpeg", "tif", "tiff", "webp")
_DOTS_PER_INCH = 150
_STYLE = {
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "font.size": 10,
    "legend.frameon": False,
    "lines.linewidth": 1.5,
    "text.parse_math": True,  # Logarithmic axes need it, and `plain` relies on it.
    "text.usetex": False,
}


@contextmanager
def canvas(width: float = 7.0, height: float = 4.0) -> Iterator["Figure"]:
    """A new figure, sized in inches. What is drawn within the context takes the package's style.

    >>> with canvas() as figure:
    ...     axes = figure.subplots()
    ...     _ = axes.plot([1, 2, 3], label=plain("$ up, $ down"))
    >>> save(figure, "picture.png")
    """
    matplotlib: Any = import_extra("matplotlib", "plot")
    from matplotlib.figure import Figure

    with matplotlib.rc_context({**_STYLE, "axes.prop_cycle": matplotlib.cycler(color=COLOURS)}):
        yield Figure(figsize=(width, height), layout="constrained")


def plain(label: object) -> str:
    r"""A user's label or file name, such that matplotlib shows it as it is written.

    Unescaped, two dollar signs would start a formula, and a leading underscore would hide a legend's entry.

    >>> print(plain("$5\tor $6"))
    \$5\tor \$6
    """
    text = "".join(char if char.isprintable() else repr(char)[1:-1] for char in str(label))
    text = text.replace("$", r"\$")
    return f"\N{ZERO WIDTH SPACE}{text}" if text.startswith("_") else text


def check_destination(path: str | os.PathLike[str]) -> None:
    """Raise now, before any long work, what `save` would raise after it."""
    import_extra("matplotlib", "plot")
    path = Path(path)
    if _file_type(path) not in _FILE_TYPES:
        raise InputError(f"{path}: a picture's name must end in one of .{', .'.join(_FILE_TYPES)}")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}")
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"{path}: cannot be written")


def save(figure: "Figure", path: str | os.PathLike[str]) -> None:
    """Write a figure in the format that the name's suffix gives. A failed drawing leaves no file."""
    check_destination(path)
    picture = BytesIO()
    with import_extra("matplotlib", "plot").rc_context(_STYLE):  # Ticks are made only now.
        figure.savefig(picture, format=_file_type(Path(path)), dpi=_DOTS_PER_INCH)
    Path(path).write_bytes(picture.getvalue())


def _file_type(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")
