"""This package presents the simulator as Gymnasium environments."""
