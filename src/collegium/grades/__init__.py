"""What degree class will I get? Fit papers, forecast a class, choose papers, classify a cohort."""

from collegium.grades.calibration import Calibration
from collegium.grades.choice import Choice
from collegium.grades.classification import Classification, classify
from collegium.grades.fitting import PaperFit, fit
from collegium.grades.forecasting import calibrate, check, choose, forecast
from collegium.grades.outlook import Forecast
from collegium.grades.papers import read_papers
from collegium.grades.scheme import Scheme, load_scheme
from collegium.grades.selection import limits, usual_papers

__all__ = [
    "Calibration",
    "Choice",
    "Classification",
    "Forecast",
    "PaperFit",
    "Scheme",
    "calibrate",
    "check",
    "choose",
    "classify",
    "fit",
    "forecast",
    "limits",
    "load_scheme",
    "read_papers",
    "usual_papers",
]
