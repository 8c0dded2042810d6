"""What a teacher is, and how one is found by name."""
