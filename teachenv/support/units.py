"""Logs count time in seconds, and the simulator in days."""

SECONDS_IN_DAY = 86_400
#: In days: about a millisecond. Two times that are closer than this count as one.
INSTANT = 1e-8
