"""Logs count time in seconds, and the simulator in days."""

SECONDS_IN_DAY = 86_400
