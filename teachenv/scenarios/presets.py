"""The presets are the scenarios that have a name."""

from typing import Any

#: The design of van der Velde, Sense, Borst and van Rijn (2021), experiment 2.
_COLD_START = {
    "cards": 30,
    "session_seconds": 600.0,
    "test_delay_seconds": 300.0,
    "first_showing": "study",
}
#: These were fitted to its default arm. `benchmarks/session_student.py` finds other values that
#: give the same totals within 2%, since the answers leave some open. Feedback includes the typing
#: of an answer. The last seven trace weights are the defaults, which were not fitted.
_COLD_START_TIMES = {
    "quickest_seconds": 1.96,
    "hesitation_seconds": 0.33,
    "hesitation_slope": 1.01,
    "wrong_seconds": 3.52,
    "study_seconds": 4.58,
    "slowness_spread": 0.16,
    "seconds_spread": 0.6,
    "right_feedback_seconds": 2.4,
    "wrong_feedback_seconds": 5.52,
}
_COLD_START_STUDENT = {
    "student": "retrieval",
    "ability": "normal(0, 0.86)",
    "easiness": "normal(-4.25, 0.73)",
    "level": "normal(0, 0.32)",
    "learnability": "normal(1, 0)",
    "difficulty": 0.0,
    "test_difficulty": -0.17,
    "trace_weights": [2.325, 0.0, 0.0, 0.402, 0.761, 1.191, 1.539, 1.643, 1.45, 1.057],
    "saturation": 1.0,
    "spacing": 0.388,
    "study_gain": [1.376, 0.0],
    "wrong_gain": [1.0, 1.0],
    "wrong_loss": [0.677, 1.16],
    "slowness_effect": 0.437,
    "typical_seconds": 1.95,
}

PRESETS: dict[str, dict[str, Any]] = {
    "standard": {},
    "atypical": {"student": "atypical"},
    "spaced": {"student": "spaced", "answers": "drawn"},
    "flashcards": {"cards": 20},
    "session": _COLD_START | _COLD_START_TIMES | _COLD_START_STUDENT,
}
