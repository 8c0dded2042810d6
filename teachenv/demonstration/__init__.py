"""Here the student is itself a learning agent, and is taught the slides' driving task."""
