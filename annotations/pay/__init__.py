"""Hourly rates and the timesheet."""
