"""An accuracy that a lead names, and the work that proves it."""
