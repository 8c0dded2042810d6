"""The benchmark's task Term, with two kinds of student who were fitted to one person's reviews.

The reviews are the 12,580 in the test data of py-fsrs (Open Spaced Repetition, MIT licence). Each
student's keys are what `teachenv fit` finds there, with the difficulty moved into the easiness.
The simulated levels do not drift, so the fit's `level_drift` is left out.
"""

from typing import Any

#: Three minutes make about 14 trials, so the term has about four for each card.
_DESIGN = {
    "base": "flashcards",
    "cards": 200,
    "session_seconds": 180,
    "sessions": 60,
    "test_delay_seconds": 86_400,
    "first_showing": "question",  # As in the log, whose learner knew some cards beforehand.
}
_RETRIEVAL = {
    "student": "retrieval",
    "easiness": -1.442,
    "learnability": 1.0,
    "difficulty": 0.0,
    "known": ["easiness", "learnability", "difficulty"],
    "ability": "normal(0, 0)",
    "level": "normal(0, 1.332)",
    "trace_weights": [1.971, 0.213, 1.194, 0.0, 0.003, 2.364, 0.015, 1.512, 0.653, 0.0],
    "saturation": 0.0,
    "spacing": 0.483,
    "study_gain": [0.745, 0.119],
    "wrong_gain": [0.656, 0.0],
    "wrong_loss": [0.887, 0.0],
    "slowness_effect": -0.195,
    "typical_seconds": 10.63,
    "quickest_seconds": 0.0,
    "hesitation_seconds": 11.76,
    "hesitation_slope": 0.045,
    "wrong_seconds": 13.58,
    "slowness_spread": 0.0,
    "seconds_spread": 0.43,
    "right_feedback_seconds": 0.12,
    "wrong_feedback_seconds": 0.26,
}
TERM: dict[str, Any] = _DESIGN | _RETRIEVAL

#: The changes that give the second kind of student, on which no teacher is trained or tuned.
TERM_SECOND_STUDENT: dict[str, Any] = {
    "student": "das3h",
    "easiness": -1.016,
    "difficulty": 0.0,
    "test_difficulty": 0.0,
    "known": ["easiness", "win_weights", "attempt_weights", "difficulty"],
    "ability": "normal(0, 0)",
    "level": "normal(0, 1.533)",
    "win_weights": [0.758, 0.0, 0.504, 0.409, 0.0],
    "attempt_weights": [0.971, 0.0, 0.0, 0.0, 1.0],
    "quickest_seconds": 5.61,
    "hesitation_seconds": 5.51,
    "hesitation_slope": 0.034,
}
