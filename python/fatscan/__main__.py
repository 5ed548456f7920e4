"""``python -m fatscan``: the tool, which without a path scans this Python environment."""

import os

from . import _front, _tool

os.environ["FATSCAN_DEFAULT_PATH"] = os.pathsep.join(_tool.environment_paths())
_front.main()
