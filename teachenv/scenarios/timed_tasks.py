"""These are the scenarios of the tasks Session and Term, whose students were fitted to people.

Each has a *second student*: the changes that give another kind of memory, fitted to the same
answers. No teacher is trained or tuned on it.

Session is the preset `session`. Term's students come from one person's 12,580 reviews in the test
data of py-fsrs (Open Spaced Repetition, MIT licence). Their keys are what `teachenv fit` finds
there, with the difficulty moved into the easiness. The simulated levels do not drift, so the fit's
`level_drift` is left out.
"""

from typing import Any

from teachenv.support.units import SECONDS_IN_DAY

SESSION: dict[str, Any] = {"base": "session", "known": ["difficulty"]}
#: It has no spacing effect: at the test, only the number of attempts matters.
SESSION_SECOND_STUDENT: dict[str, Any] = {
    "student": "das3h",
    "windows": [15 / SECONDS_IN_DAY, 60 / SECONDS_IN_DAY, 240 / SECONDS_IN_DAY, float("inf")],
    "easiness": "normal(-2.45, 0.72)",
    "ability": "normal(0, 0.98)",
    "level": "normal(0, 0.41)",
    "difficulty": 0.0,
    "test_difficulty": -0.14,
    "win_weights": [0, 0.281, 0.129, 0],
    "attempt_weights": [4.048, 0, 0.5, 1.916],
    "quickest_seconds": 0.0,
    "hesitation_seconds": 2.32,
    "hesitation_slope": 0.066,
}

#: Three minutes make about 14 trials, so the term has about four for each card.
_TERM_DESIGN = {
    "base": "flashcards",
    "cards": 200,
    "session_seconds": 180,
    "sessions": 60,
    "test_delay_seconds": SECONDS_IN_DAY,
    "first_showing": "question",  # As in the log, whose learner knew some cards beforehand.
}
_TERM_STUDENT = {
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
TERM: dict[str, Any] = _TERM_DESIGN | _TERM_STUDENT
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
