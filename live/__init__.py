"""Traces that arrive from running agents: over OTLP, or from the client's logger."""
