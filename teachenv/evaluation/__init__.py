"""Paired runs, tuning, statistics and stored results."""
