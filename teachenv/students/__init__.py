"""Memory models: parameters and equations. They draw nothing."""
