"""This package shows results as tables, figures and a web page."""
