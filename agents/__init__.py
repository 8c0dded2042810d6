"""Learned teachers. The only package that imports torch."""
