from . import charts as charts
from . import prediction_charts as prediction_charts
from . import prediction_sections as prediction_sections
from . import prediction_wording as prediction_wording
from . import ranking_sections as ranking_sections
from . import ranking_wording as ranking_wording
from . import sections as sections
from . import wording as wording
