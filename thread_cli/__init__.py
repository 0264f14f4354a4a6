"""Folders in PYTHONPATH are searched last, so that a project's own `core` package cannot stand in for ours."""

import os
import sys

_added = {os.path.abspath(folder) for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep)}
_added.discard(os.path.dirname(os.path.dirname(__file__)))
sys.path.sort(key=_added.__contains__)
