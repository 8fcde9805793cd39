"""Releasing a batch to the client, who audits it and accepts or rejects it."""
