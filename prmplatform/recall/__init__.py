"""Recalling bad work: who is flagged, voiding their votes, and the exports that held them."""
