"""What do applicants want? Find the families in ranked lists, and predict choices and demand."""

from collegium.preferences.assignments import Assignments
from collegium.preferences.clustering import cluster
from collegium.preferences.demands import Demand, demand
from collegium.preferences.fit import Fit
from collegium.preferences.learning import learn
from collegium.preferences.predictor import Predictor
from collegium.preferences.result import Clustering
from collegium.preferences.reuse import assign, load, score, simulate
from collegium.preferences.scores import Score
from collegium.preferences.simulation import Simulation
from collegium.preferences.suggestions import Suggestions, suggest

__all__ = [
    "Assignments",
    "Clustering",
    "Demand",
    "Fit",
    "Predictor",
    "Score",
    "Simulation",
    "Suggestions",
    "assign",
    "cluster",
    "demand",
    "learn",
    "load",
    "score",
    "simulate",
    "suggest",
]
