"""Lossless compression, entropy estimation and Bayesian context trees, by Context Tree Weighting."""

import lazy_loader

__version__ = "1.0.0"

# The public names stand in `__init__.pyi`. Each loads its module when first used, so this import is quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
