from . import charts as charts
from . import sections as sections
from . import tables as tables
from . import wording as wording
