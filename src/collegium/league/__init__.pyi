from .api.ranking import rank as rank
from .results.composite import CompositeLeague as CompositeLeague
from .results.league import League as League
