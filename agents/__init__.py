"""This package trains and runs learned teachers. It is the only one that imports torch."""
