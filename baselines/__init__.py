"""Fixed policies, found by name through the `teachenv.teachers` entry points."""
