"""Pictures of modules: what is on show, where Graphviz puts it, and the SVG that we draw."""

from .calls import render_calls
from .child_process import warm_up
from .drawing import Drawing, box_of
from .excerpts import connected
from .navigation import reveal, toggle
from .rendering import render
from .searching import Hit, search
from .view import Overlay, View

__all__ = [
    "Drawing",
    "Hit",
    "Overlay",
    "View",
    "box_of",
    "connected",
    "render",
    "render_calls",
    "reveal",
    "search",
    "toggle",
    "warm_up",
]
