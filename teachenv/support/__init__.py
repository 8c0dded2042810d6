"""These are small parts that every layer uses."""
