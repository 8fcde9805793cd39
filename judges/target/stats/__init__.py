"""The statistics of a target. Nothing here needs Django, so the benchmark runs this very code."""
