"""Learner logs of several formats, read into one table with one row for each answer."""
