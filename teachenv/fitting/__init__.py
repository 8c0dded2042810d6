"""From a log to a scenario."""
