"""These are the tuned settings of the heuristics `paced`, `quota` and `greedy-per-cost`.

All were tuned on other students than the benchmark's, and benchmarks/tune_paced.py and
tune_quota.py find most of the weights. `quota`'s on Diagnosis and Pacing began as a fit to PPO's
choices. Those on Session and Term, the prices of bids and the settings for looking ahead took far
more episodes, of faster simulators that are not kept.
baselines/paced.py, quota.py and per_cost.py say what each setting means.
"""

from typing import Any, NamedTuple


class QuotaSettings(NamedTuple):
    """This is how `quota` chooses a skill."""

    #: For each of the signs, its weight at the first review and at the last.
    weights: dict[str, tuple[Any, Any]]
    #: Where the answers matter, a search takes over after this share of the reviews.
    search_from: float = 1.0
    #: The quotas share out this many times the reviews that are left. With prerequisites, some
    #: that are booked go unused, since a chain is taken or left as a whole.
    booking: float = 1.0


class Delays(NamedTuple):
    """When `quota` fills a plan backwards, it supposes that a skill's reviews end this early.

    Each is a share of the time that the reviews still to be placed will take.
    """

    #: Before the occasion that is being filled, and before an exam that precedes it.
    nearest: float
    before_exam: float


class Haggling(NamedTuple):
    """This is how `quota` finds the prices of its auction."""

    #: A coming price is taken as uncertain by this share of itself, plus `least_blur`.
    blur: float
    least_blur: float
    #: In blurs: how far a price moves for its occasion's excess demand, and for that of them all.
    own_step: float
    shared_step: float
    #: How often the prices are moved before the first review, and before each later one.
    first_rounds: int
    rounds: int


#: These were chosen on Pacing, where the score changes little around them.
QUOTA_HAGGLING = Haggling(
    blur=0.13, least_blur=0.004, own_step=0.6, shared_step=2.4, first_rounds=32, rounds=4
)

#: These were tuned on Timing and LargeCourse together.
QUOTA_DELAYS = Delays(nearest=0.24, before_exam=0.17)

#: The specs of `paced`, for each task and level of knowledge.
PACED = {
    "Flashcards": {
        "full": "paced:gain=7.02,idle=0.26,practice=-3.72,retention=-4.95,lift=0.47,late=4.25,"
        "focus=1.0,depth=2.39",
        "history": "paced:model=prior,gain=1.74,idle=-0.41,practice=11.71,retention=-7.37,"
        "lift=3.12,late=-0.41,focus=1.0,depth=0.02,doubt=1.5",
    },
    "Timing": {
        "full": "paced:gain=2.54,idle=0.98,practice=-0.77,retention=-23.91,lift=0.76,late=4.19,"
        "focus=0.68,depth=6.99,share=0.8,start=0.51,curve=1.16",
        "history": "paced:model=prior,gain=0.1,idle=3.51,practice=-2.29,retention=-0.61,lift=0.24,"
        "late=5.79,focus=0.65,depth=0.89,share=0.7,start=0.49,curve=1.07,doubt=2.42",
    },
    "Diagnosis": {
        "full": "paced:gain=-0.62,idle=2.86,practice=-3.74,retention=-8.12,lift=2.33,late=7.35,"
        "focus=0.76,depth=4.77",
        "history": "paced:model=prior,gain=-1.28,idle=4.86,practice=0.64,retention=-1.49,lift=2.31,"
        "late=8.14,focus=0.75,depth=4.83,doubt=2.32",
    },
    "Pacing": {
        "full": "paced:gain=-0.53,idle=2.56,practice=1.55,retention=-13.0,lift=3.43,late=8.12,"
        "focus=1.0,depth=6.31,unlock=12.77",
        "history": "paced:model=prior,gain=3.73,idle=6.03,practice=2.15,retention=-6.35,lift=5.04,"
        "late=5.23,focus=1.0,depth=-1.5,unlock=3.93,doubt=1.87",
    },
    "LargeCourse": {
        "full": "paced:gain=-2.38,idle=2.23,practice=-5.24,retention=-1.96,lift=0.83,late=7.11,"
        "focus=0.5,depth=6.07",
        "history": "paced:model=prior,gain=-1.77,idle=4.96,practice=1.21,retention=-2.16,lift=3.4,"
        "late=5.33,focus=0.45,depth=0.58,doubt=2.46",
    },
    "UnknownStudent": {
        "full": "paced:gain=0.51,idle=-0.76,practice=-1.83,retention=-6.98,lift=0.83,late=9.83,"
        "focus=1.0,depth=0.62",
        "history": "paced:model=prior,gain=3.06,idle=-3.57,practice=-1.8,retention=-5.96,lift=0.78,"
        "late=3.56,focus=1.0,depth=2.43,doubt=-2.29",
    },
}

#: With these prices the cards of Flashcards bid for each review.
PACED_BY_BIDS = "paced:price=14.93,free_from=0.87,fall=0.87,blur=0.2"

#: With these, `greedy-per-cost` allows for later reviews. On Standard, any large optimism serves.
GREEDY_AHEAD = {
    "Standard": "greedy-per-cost:exact=true,ahead=2.2,focus=0.5,optimism=9,sway=1.9",
    "Atypical": "greedy-per-cost:exact=true,ahead=0.85,shares=item,focus=0.45,optimism=-1.9,"
    "sway=0.62,late=11",
}

#: The settings of `quota`, under the task on which they were tuned.
QUOTA = {
    "Diagnosis": QuotaSettings(
        {
            "has_quota": (3.5, 18.9),
            "quota": (23.0, -9.5),
            "is_last": (10.9, -2.0),
            "idle": (-49.9, 0.2),
            "log_idle": (23.5, -7.4),
            "overdue": (-0.2, 7.6),
            "gain": (38.1, -0.4),
            "lift": (13.8, 1.1),
            "chance": (4.9, -6.9),
            "retention": (8.1, 10.3),
            "steepness": (-35.1, 8.7),
            "surplus": (-10.5, 7.9),
            "doubt": (0.4, -0.6),
            "edge": (-8.4, 3.4),
            "edge_if_dear": (-5.7, 0.3),
            "challenge": (22.7, -2.9),
            "steepness_at_quota": (15.7, -5.6),
            "gain_in_prices": (-15.3, -10.7),
        },
        search_from=0.9,
    ),
    # These were tuned on Diagnosis too. They score less there, but carry over to more scenarios.
    "history": QuotaSettings(
        {
            "has_quota": (7.4, -1.2),
            "quota": (7.9, 3.2),
            "is_last": (1.4, 7.9),
            "idle": (7.5, -7.4),
            "log_idle": (3.5, -0.1),
            "overdue": (7.5, 6.6),
            "gain": (-2.8, 1.3),
            "lift": (1.7, 1.0),
            "chance": (-4.2, -0.9),
            "retention": (3.4, 4.3),
            "steepness": (0.3, 4.7),
            "surplus": (-1.2, -2.0),
            "doubt": (7.9, -2.8),
        },
        search_from=0.9,
    ),
    "Pacing": QuotaSettings(
        {
            "has_quota": (-9.5, -7.2),
            "quota": (-17.0, 32.4),
            "idle": (17.2, -21.4),
            "log_idle": (-1.9, 5.2),
            "overdue": (2.6, 6.3),
            "gain": (-4.8, 6.2),
            "lift": (5.7, 1.1),
            "chance": (-0.4, -1.1),
            "retention": (-5.6, -0.6),
            "steepness": (2.7, 8.3),
            "surplus": (7.1, -13.0),
            "is_new": (0.1, 1.5),
            "waiting": (9.6, 10.3),
            "opens": (-11.4, 33.7),
            "prize": (5.8, 12.8),
            "tries": (-7.8, -2.9),
            "chance_to_open": (15.0, 21.2),
            "edge": (30.3, 0.4),
            "steepness_at_quota": (1.1, -8.2),
            "chance_to_open_later": (-16.8, -27.0),
            "depth": (5.1, -6.3),
            "is_repeat": (-0.3, -158.4),
            "opens x quota": (16.1, -30.6),
            "opens x edge": (-35.1, 31.7),
            "opens x lift": (-3.1, 1.2),
            "opens x is_repeat": (-29.8, 161.3),
            "opens x surplus": (-9.8, -11.7),
        },
        search_from=0.5,
        booking=1.12,
    ),
    "LargeCourse": QuotaSettings(
        {
            "has_quota": (5.3, 7.3),
            "quota": (1.0, 9.0),
            "is_last": (-5.3, -4.9),
            "idle": (4.9, -15.3),
            "log_idle": (2.8, 2.1),
            "overdue": (1.5, 8.0),
            "gain": (0.4, 2.1),
            "lift": (4.9, 3.6),
            "chance": (-0.6, 1.3),
            "retention": (0.5, 0.5),
            "steepness": (-2.6, 8.8),
            "surplus": (-2.5, -1.1),
        },
        search_from=0.5,
    ),
    "Session": QuotaSettings(
        {
            "gain": (4.3, 70.4),
            "chance": (1.2, 16.0),
            "challenge": (-4.2, -4.9),
            "retention": (1.5, -3.3),
            "steepness": (1.1, -32.8),
            "is_new": (-3.8, -19.7),
            "idle": (10.9, -14.4),
            "log_idle": (2.4, 3.0),
            "was_missed": (5.0, -0.3),
            "practice": (11.7, 3.1),
            "doubt": (34.6, 33.8),
            "challenge x midway": (7.6, 7.6),
            "lift x near_end": (75.0, 75.0),
            "retention x near_end": (-9.7, -9.7),
            "steepness x near_end": (67.7, 67.7),
            "challenge x near_end": (12.6, 12.6),
        },
    ),
    "Term": QuotaSettings(
        {
            "chance": (-3.1, 13.3),
            "challenge": (3.8, 5.5),
            "steepness": (0.9, -38.6),
            "is_new": (2.6, -12.1),
            "log_idle": (-3.3, 0.8),
            "gain": (5.6, 28.2),
            "retention": (2.4, -6.5),
            "was_missed x is_repeat": (-4.9, -8.6),
            "retention x midway": (-10.0, -10.0),
            "gain x midway": (16.8, 16.8),
            "gain x near_end": (112.7, 112.7),
            "steepness x near_end": (-18.1, -18.1),
            "is_repeat x near_end": (33.9, 33.9),
            "is_new x session_spent": (3.1, 3.1),
            "retention x session_spent": (-6.1, -6.1),
            "practice x session_spent": (-1.0, -1.0),
        },
    ),
    # These two began on Session and Term. They score less there, but carry over to more scenarios.
    "one session": QuotaSettings(
        {
            "has_quota": (2.6, 1.8),
            "quota": (-0.5, 1.1),
            "log_idle": (-0.3, -0.6),
            "gain": (11.4, 13.1),
            "chance": (0.1, -0.5),
            "retention": (0.2, 0.0),
            "surplus": (0.6, -1.2),
            "doubt": (-0.8, 0.1),
            "is_new": (2.9, -2.8),
            "challenge": (1.1, -0.4),
        },
    ),
    "several sessions": QuotaSettings(
        {
            "has_quota": (1.0, 2.5),
            "quota": (3.0, 0.8),
            "is_last": (2.0, 1.7),
            "idle": (2.5, 3.0),
            "log_idle": (2.2, 2.4),
            "overdue": (2.5, 1.7),
            "gain": (9.3, 12.0),
            "lift": (1.1, -0.6),
            "chance": (-1.9, 0.3),
            "retention": (-2.9, 0.3),
            "steepness": (-1.1, 0.8),
            "surplus": (2.4, 1.3),
            "doubt": (-0.9, 2.2),
            "is_new": (2.8, -0.9),
            "challenge": (2.7, 2.1),
        },
    ),
}

#: For some tasks, the rules that are published beside the heuristic. Each has a label and a spec.
OTHER_RULES = {
    "Timing": {"paced": PACED["Timing"]["full"]},
    "Diagnosis": {"paced": PACED["Diagnosis"]["history"]},
    "Pacing": {"paced": PACED["Pacing"]["full"]},
    "LargeCourse": {"paced": PACED["LargeCourse"]["full"]},
    "Session": {
        "greedy-per-cost": "greedy-per-cost:model=prior",
        "slimstampen": "slimstampen:rate=0.3,threshold=-2.2",
        "round-robin": "round-robin",
    },
    "Term": {
        "greedy-per-cost": "greedy-per-cost:model=prior",
        "fsrs": "fsrs:retention=0.75,new_per_day=20",
        "round-robin": "round-robin",
    },
}
