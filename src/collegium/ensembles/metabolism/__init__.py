"""Random metabolic networks that still grow."""

from collegium.ensembles.metabolism.comparison import metabolic

__all__ = ["metabolic"]
