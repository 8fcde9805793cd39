"""The trace type and one reader per file format. Nothing here imports Django."""

import old_names  # noqa: F401
