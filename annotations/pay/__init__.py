"""Rates, the timesheet, closed pay periods, and what batches cost."""
