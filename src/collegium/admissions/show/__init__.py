"""Matches, allocations and forecasts in tables, words, charts and report sections.

Each module loads when first used, since Altair is slow to import and most runs draw no chart.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
