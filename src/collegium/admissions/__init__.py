"""Who gets in, and what are my chances? Run a match, share out projects, and forecast cut-offs.

The public names are in `__init__.pyi`. Each loads when first used, so that `--help` loads none.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
