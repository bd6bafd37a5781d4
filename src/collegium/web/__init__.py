"""The web app: parse a request, call the public function, and send the result."""

from collegium.web.calculator import Calculator
from collegium.web.server import serve

__all__ = ["Calculator", "serve"]
