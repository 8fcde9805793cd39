"""Labelers' questions as the leads see them: answering, and making examples."""
