from . import charts as charts
from . import forecast_charts as forecast_charts
from . import forecast_sections as forecast_sections
from . import forecast_wording as forecast_wording
from . import sections as sections
from . import wording as wording
