"""Observations of the outlook: all that the belief says a skill's further reviews are worth.

layout.py lists the features, and docs/environments/review.md defines them. Only the counts of a
sitting grow with the course, so a network that ignores those can learn on a smaller one.
"""

import numpy as np

from teachenv.beliefs.appraisal import Appraisal
from teachenv.beliefs.edges import Edges
from teachenv.beliefs.outlook import MOST_REVIEWS
from teachenv.scenarios.calendar import WEEK
from teachenv.simulation.layout import BOUND, COURSE_FEATURES, EDGE_FEATURES, Layout, as_features
from teachenv.simulation.masks import ActionMask
from teachenv.simulation.observations import LOGIT_SCALE
from teachenv.simulation.prospects import Prospects
from teachenv.simulation.tally import ATTEMPTS, ATTEMPTS_ON_LAST_DAY, MISSES, WINS
from teachenv.students.memory import LEAST_RECALL
from teachenv.support.arrays import Array, Features, Flags, Floats
from teachenv.support.compiled import leaf
from teachenv.support.units import SECONDS_IN_DAY

#: In one skill's recall: a gain well below this is as good as none.
_SMALL_GAIN = 1e-3
#: In days. A skill that was never practised counts as idle for the longest time.
_SECOND = 1 / SECONDS_IN_DAY
_LONGEST_IDLE = 1000.0


class OutlookObserver:
    """Follows one course, and gives its observations as the belief behind `prospects` has them."""

    def __init__(self, layout: Layout, prospects: Prospects, mask: ActionMask) -> None:
        self.prospects = prospects
        self._layout = layout
        self._history = prospects.history
        self._mask = mask
        #: (B, A) the feasible actions as of the latest observation.
        self.mask: Flags = np.empty(0, bool)
        belief = prospects.belief
        #: Each feature of each student's skills. The known parameters come last, and stay.
        self._by_skill = np.zeros(
            (len(layout.skill_features), belief.learners, layout.skills), np.float32
        )
        for place, values in enumerate(reversed(self._parameters())):
            self._by_skill[-1 - place] = np.arcsinh(values)

    def observe(self) -> Features:
        """Return a flat observation for each student, in a new array."""
        layout = self._layout
        history = self._history
        self.mask, difficulty = self._mask.now()
        appraisal = self.prospects.appraisal()
        ability = self._ability()
        rows = np.empty((len(self.mask), layout.size), np.float32)

        rows[:, : len(COURSE_FEATURES) - 1] = layout.calendar_features[appraisal.moment.occasion]
        for name, values in self._course_features(appraisal, ability).items():
            rows[:, layout.course_features.index(name)] = values
        for name, values in self._skill_features(appraisal, ability).items():
            self._by_skill[layout.skill_features.index(name)] = values
        if layout.items:
            bank = history.bank
            item_skills = bank.item_skills.reshape(len(bank.item_skills), -1)
            rows[:, layout.item_part] = as_features((item_skills + 1) / layout.skills)[bank.row]
        rows[:, layout.difficulty_part] = difficulty / LOGIT_SCALE
        rows[:, layout.mask_part] = self.mask
        _finish_rows(self._by_skill, layout.skill_part.start, rows)
        return rows

    def _parameters(self) -> list[Floats]:
        """Return a (students, skills) array for each number of the known parameters."""
        students = self.prospects.belief.prior.average
        shape = self._by_skill.shape[1:]
        columns: list[Floats] = []
        for name, count in self._layout.parameter_sizes.items():
            # A teacher may have another kind of student in mind, which lacks the parameter.
            values = students.each(name) if name in students.parameters else np.zeros(0)
            if values.size != count * shape[0] * shape[1]:
                values = np.zeros((*shape, count))
            columns.extend(values.reshape(*shape, count).transpose(2, 0, 1))
        return columns

    def _ability(self) -> Floats:
        """Return each student's mean ability, which has the meaning that `Observer` gives it."""
        belief = self.prospects.belief
        if belief.prior.average.model.combines != "logits":
            return np.full(belief.learners, np.log(2))
        return belief.prior.average.ability + belief.posterior.mean_offsets()[0]

    def _course_features(self, appraisal: Appraisal, ability: Floats) -> dict[str, Array]:
        """Return the course's features that do not depend on the step alone."""
        belief = self.prospects.belief
        history = self._history
        budget = appraisal.moment.budget
        occasions = np.maximum(
            self.prospects.horizon.occasions_before[-1] - appraisal.moment.occasion, 1
        )
        before_exam = np.maximum(appraisal.occasions_before_exam, 1)
        features = {
            "ability": ability / LOGIT_SCALE,
            "reviews_left_per_skill": np.log1p(budget / belief.skills),
            "price": appraisal.shares.price,
            "log_price": _log_scaled(appraisal.shares.price),
            "budget_per_occasion": budget / occasions,
            "quotas_per_occasion": appraisal.quota_before_exam.sum(axis=1) / before_exam,
            "share_before_exam": before_exam / occasions,
        }
        if history.time_left is not None:
            features["reviews_left_today"] = np.log(np.maximum(history.time_left, 1))
        return features

    def _skill_features(self, appraisal: Appraisal, ability: Floats) -> dict[str, Array]:
        """Return each skill's features but for its parameters, as arrays of (students, skills)."""
        present = appraisal.present
        _, quota, surplus = appraisal.shares
        # As in the other observations, a skill's strength leaves out the ability and the item.
        prior = self.prospects.belief.prior
        strength = present.logits.mean - ability[:, None] + prior.test_difficulty
        if prior.average.model.combines != "logits":
            strength = np.log(np.maximum(present.recall, LEAST_RECALL))
        features: dict[str, Array] = {
            **self._practice_features(appraisal),
            "strength": strength / LOGIT_SCALE,
            "recall": present.recall,
            "retention": present.retention,
            "win_gain": present.win_gain,
            "failure_gain": present.failure_gain,
            "doubt": np.sqrt(present.logits.variance) / LOGIT_SCALE,
            "exam_logit": present.exam_logit / LOGIT_SCALE,
            "lift": present.lift / LOGIT_SCALE,
            "log_gain": _log_scaled(present.expected_gain),
            "quota": np.log1p(quota, dtype=np.float32),
            "has_quota": quota > 0,
            "surplus": surplus,
            "log_surplus": _log_scaled(surplus),
        }
        for reviews in range(1, MOST_REVIEWS + 1):
            features[f"outlook_{reviews}"] = appraisal.future.gains[reviews]
        if "edge" in self._layout.skill_features:
            edges = Edges(self.prospects.outlook, appraisal)
            features |= {name: edges.at(dearness) for name, dearness in EDGE_FEATURES.items()}
            features["outlook_at_quota"] = appraisal.outlook_at_quota
        if "quota_before_exam" in self._layout.skill_features:
            features["quota_before_exam"] = np.log1p(appraisal.quota_before_exam)
        if "cost" in self._layout.skill_features:
            features["cost"] = np.log(appraisal.cost)
        return features | self._chain_features(appraisal)

    def _practice_features(self, appraisal: Appraisal) -> dict[str, Array]:
        """Return the features that tell how much and how lately each skill was practised."""
        history = self._history
        counts, last_practised = history.tally()
        today = appraisal.moment.today[:, None]
        age = today - history.introduction_days
        idle = np.minimum(today - last_practised, _LONGEST_IDLE)
        log_counts = np.log1p(counts, dtype=np.float32)
        idle_share = idle / (idle + appraisal.days_to_exam[:, None] + _SECOND)
        # With a quota of q, reviews that are evenly spaced come when idle_share is 1 / (q + 1).
        overdue = idle_share * (appraisal.quota_before_exam + 1)
        return {
            "feasible": history.feasible_skills,
            "age": age / (np.abs(age) + 4 * WEEK),
            "idle": idle / (idle + 2 * WEEK),
            "attempts": log_counts[..., ATTEMPTS],
            "wins": log_counts[..., WINS],
            "attempts_today": log_counts[..., ATTEMPTS_ON_LAST_DAY] * (idle == 0),
            "is_new": counts[..., ATTEMPTS] == 0,
            "log_idle": np.log1p(idle / _SECOND, dtype=np.float32) / 8,
            "idle_share": idle_share,
            "misses": log_counts[..., MISSES],
            "overdue": overdue,
        }

    def _chain_features(self, appraisal: Appraisal) -> dict[str, Array]:
        """Return the features of prerequisites, if the course has any."""
        prerequisites = self._history.prerequisites
        if not prerequisites or appraisal.chains is None:
            return {}
        return {
            "dependents": np.log1p(prerequisites.dependents),
            "opens": ~appraisal.moment.has_won & (prerequisites.dependents > 0),
            "tries": np.log(appraisal.chains.tries),
            "prize": appraisal.chains.prize,
            "waiting_quota": np.log1p(appraisal.chains.waiting),
        }


def _log_scaled(gains: Array) -> Features:
    """Return gains on a scale that is logarithmic in their size, and keeps their sign."""
    sizes = np.log1p(np.abs(gains) / _SMALL_GAIN, dtype=np.float32) / 4
    scaled: Features = np.copysign(sizes, gains, dtype=np.float32)
    return scaled


@leaf
def _finish_rows(by_skill: Features, start: int, rows: Features) -> None:
    """Write each skill's features in turn from column `start` on, and bound every feature."""
    features, students, skills = by_skill.shape
    bound = np.float32(BOUND)
    for b in range(students):
        row = rows[b]
        for feature in range(features):
            values = by_skill[feature, b]
            for k in range(skills):
                row[np.uint64(start + k * features + feature)] = values[k]
        for column in range(len(row)):
            value = bound if row[column] > bound else row[column]
            row[column] = -bound if value < -bound else value
