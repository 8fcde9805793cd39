"""A project's instructions for labelers, in versions."""
