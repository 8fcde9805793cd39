"""Scores of trained reward models: bringing them in, and labeling where they are weak."""
