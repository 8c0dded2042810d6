"""The presets are the scenarios that have a name."""

from typing import Any

#: The design of van der Velde, Sense, Borst and van Rijn (2021), experiment 2.
_COLD_START = {
    "cards": 30,
    "session_seconds": 600.0,
    "test_delay_seconds": 300.0,
    "first_showing": "study",
    "right_feedback_seconds": 0.6,
    "wrong_feedback_seconds": 4.0,
}
_COLD_START_STUDENT = {
    "student": "retrieval",
    "trace_weights": [2.0, 0.8, 0.3, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1],
    "easiness": "normal(-2, 0.8)",
    "learnability": 1.0,
    "difficulty": 0.0,
    "wrong_gain": 0.7,
    "wrong_loss": 0.0,
    "test_difficulty": -1.0,
}

PRESETS: dict[str, dict[str, Any]] = {
    "standard": {},
    "atypical": {"student": "atypical"},
    "spaced": {"student": "spaced", "answers": "drawn"},
    "flashcards": {"cards": 20},
    "session": _COLD_START | _COLD_START_STUDENT,
}
