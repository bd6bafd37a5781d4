"""Is a pattern more than its constraints force? Compare it with random ones that meet them too."""

from collegium.ensembles.applications import lists
from collegium.ensembles.ensemble import Ensemble
from collegium.ensembles.metabolism import metabolic
from collegium.ensembles.regulation import genes
from collegium.ensembles.result import Comparison, sample

__all__ = ["Comparison", "Ensemble", "genes", "lists", "metabolic", "sample"]
