"""Random samples: for a comparison, for a target, and for the audit of a delivery."""
