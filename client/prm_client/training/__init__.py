"""`prm train` and `prm score`. Only `windows` and `data` work without the `train` extra."""
