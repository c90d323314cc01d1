"""Lossless compression, entropy estimation and Bayesian context trees, by Context Tree Weighting."""

from importlib import import_module
from typing import Any

from ctwzip.errors import CtwzipError, FormatError, InputError, LimitError

__version__ = "0.1.0"

# Each name loads its module when first used, so that `import ctwzip` stays quick.
_HOMES = {
    "ctwzip.archive": (
        "Compressor CtwFile Decompressor compress compress_symbols decompress decompress_symbols open recover"
    ),
    "ctwzip.filesystems": "register_fsspec",
    "ctwzip.tree": "ContextTree TreeModel",
    "ctwzip.readers": "read_sequences",
    "ctwzip.analysis.entropy": "entropy_rate running_entropy_rate",
    "ctwzip.analysis.changes": "change_points",
    "ctwzip.analysis.anomalies": "AnomalyDetector",
    "ctwzip.analysis.recognition": "SequenceClassifier",
    "ctwzip.analysis.causality": "directed_information mutual_information",
    "ctwzip.analysis.filtering": "filter_symbols",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}

__all__ = ["CtwzipError", "FormatError", "InputError", "LimitError"]


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'ctwzip' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_HOME_OF[name]), name)
    return value
