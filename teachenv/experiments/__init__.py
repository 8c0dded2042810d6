"""This package runs grids of comparisons from a file, and stores them piece by piece."""
