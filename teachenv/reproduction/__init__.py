"""This package computes the tables and figures of the docs.

Each topic of `teachenv reproduce` is a module, whose function `parts` yields them.
"""
