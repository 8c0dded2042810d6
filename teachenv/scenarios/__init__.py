"""Serialisable descriptions of a course, and the students sampled from them."""
