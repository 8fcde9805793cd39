"""Calibration rounds as a lead sees them. `work.rounds` starts and closes them."""
