"""This package runs teachers on the same students, and compares and stores their scores."""
