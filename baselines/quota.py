"""`quota` shares out all the reviews that are left, and so knows which skills to give up."""

import numpy as np

from teachenv import InputError, Scenario, View
from teachenv.beliefs.outlook import MOST_REVIEWS
from teachenv.plans.problem import answers_matter
from teachenv.plans.turns import filled_backwards, laid_out, searched
from teachenv.scenarios.prerequisites import Prerequisites
from teachenv.scenarios.sessions import Sessions
from teachenv.scenarios.tuned import QUOTA, QUOTA_DELAYS, QuotaSettings
from teachenv.simulation.view import prospects_of
from teachenv.support.arrays import Floats, Ints

from .quota_auction import Auction, can_auction
from .quota_signs import Signs
from .ranking import ModelBased

#: A search keeps a table of (reviews + skills) x days for each student.
MAX_SEARCH_CELLS = 20_000
#: Filling a plan backwards takes time in proportion to (reviews + skills) x reviews.
_MOST_FILLING_WORK = 100_000
#: A plan that is made only once is searched for from the quotas under each of these latenesses.
_STARTS = (0.5, 0.7, 0.85, 0.95)
#: Hidden levels with at least this standard deviation, in logits, call for a diagnosis.
_WIDE_SPREAD = 3
#: At least so many timed sessions make a term.
_LONG_TERM = 20


class Quota(ModelBased):
    """This gives each skill a quota of the reviews left, and reviews the one whose turn has come.

    At each step it works the quotas out again, and takes the skill with the best weighted sum of
    the `Signs`. If the answers can tell it nothing, it plans all the turns at once, the last first.
    Where it knows a `spaced` student who must open chains of skills, it holds an `Auction`.

    Args:
        model: what the teacher knows of the student, as for `ModelBased`.
        search: whether to follow a plan that no swap or handover of a review improves.
    """

    actions = "skill"
    delays = QUOTA_DELAYS

    def __init__(self, model: str = "true", search: bool = False) -> None:
        super().__init__(model)
        if search not in (True, False):
            raise InputError(f"search must be true or false, not {search!r}.")
        self.search = search

    def check(self, scenario: Scenario) -> None:
        super().check(scenario)
        if not self.search:
            return
        if scenario.sessions:
            raise InputError("quota cannot search in timed sessions. Leave out search=true.")
        cells = _search_cells(scenario.calendar.review_days, scenario.skills)
        if cells > MAX_SEARCH_CELLS:
            raise InputError(
                f"quota searches up to {MAX_SEARCH_CELLS:,} (reviews + skills) x days, and this "
                f"scenario has {cells:,}. Leave out search=true."
            )

    def settings_for(self, view: View) -> QuotaSettings:
        """Return the settings that were tuned on the task that is most like this scenario."""
        if view.sessions:
            return QUOTA[self._name_for_sessions(view, view.sessions)]
        if len(view.prerequisites):
            return QUOTA["Pacing"]
        if self.knowledge == "full":
            return QUOTA["LargeCourse"]
        prior = prospects_of(view).belief.prior
        hides_only_levels = not len(prior.varied)
        levels_differ = prior.offsets.max(initial=0) >= _WIDE_SPREAD
        return QUOTA["Diagnosis" if hides_only_levels and levels_differ else "history"]

    def reset(self, view: View) -> None:
        self._settings = self.settings_for(view)
        self._can_wait = bool((view.reviews_left < len(view.review_days) - view.step).any())
        self._reviews_per_step = view.reviews_left / max(len(view.review_days) - view.step, 1)
        horizon = prospects_of(view).horizon
        #: Under a budget, reviews wait until just before an exam, unless recall counts all along.
        self._saves_up = self._can_wait and not horizon.is_tested_throughout
        self._needs_feedback = _needs_feedback(view)
        # A plan foresees only a few reviews of each skill. With many more, the signs do better.
        has_few_reviews = len(view.review_days) <= MOST_REVIEWS * view.skills
        self._fills_backwards = _can_fill_backwards(view) and (self._saves_up or has_few_reviews)
        self._auction = Auction(view) if can_auction(view) else None
        #: Without feedback, one plan serves from the step `_planned_at` until `_plan_ends`.
        self._plan: Ints = np.empty((view.students, 0), np.int64)
        self._planned_at = self._plan_ends = view.step

    def act(self, view: View) -> Ints:
        prospects = prospects_of(view)
        useful_steps = prospects.horizon.occasions_before[-1]
        if view.sessions or view.step >= useful_steps:
            return self._by_signs(view)
        if not self._needs_feedback and (self.search or self._saves_up or self._fills_backwards):
            planned = self._next_in_plan(view)
        elif self.search and view.step >= self._settings.search_from * useful_steps:
            start = laid_out(prospects.appraisal(), useful_steps - view.step)
            planned = searched(prospects, _ready(view), [start])[:, 0]
            if chains := prospects.appraisal().chains:  # A plan cannot allow for what may open.
                planned = np.where(chains.waiting.any(axis=1), self._unplanned(view), planned)
        else:
            return self._unplanned(view)
        is_possible = view.feasible[np.arange(view.students), planned] & (planned >= 0)
        is_kept = is_possible | ((planned < 0) & self._can_wait)
        return planned if is_kept.all() else np.where(is_kept, planned, self._unplanned(view))

    def _name_for_sessions(self, view: View, sessions: Sessions) -> str:
        """Name the settings for timed sessions. A task's own do badly on decks unlike it."""
        counts_recall = not prospects_of(view).horizon.is_log_recall
        studies_first = sessions.first_showing == "study"
        if sessions.sessions > 1:
            is_like_term = sessions.sessions >= _LONG_TERM and not studies_first
            return "Term" if counts_recall and is_like_term else "several sessions"
        is_tested_soon = sessions.test_delay_seconds <= sessions.session_seconds
        is_like_session = self.knowledge == "history" and studies_first and is_tested_soon
        return "Session" if counts_recall and is_like_session else "one session"

    def _next_in_plan(self, view: View) -> Ints:
        if view.step >= self._plan_ends:
            prospects = prospects_of(view)
            self._planned_at = view.step
            # Quotas tell only the next exam from all that follows, so a plan holds for two.
            ends = prospects.horizon.occasions_before
            coming = ends[ends > view.step]
            is_cut_short = prospects.horizon.has_early_exam and len(coming) > 2
            self._plan_ends = coming[0] if is_cut_short else coming[-1]
            if self.search:
                self._plan = searched_plan(view)
            elif self._fills_backwards:
                self._plan = filled_backwards(prospects, self.delays)
            else:
                self._plan = laid_out(prospects.appraisal(), coming[-1] - view.step)
        return self._plan[:, view.step - self._planned_at]

    def _unplanned(self, view: View) -> Ints:
        return view.best_skill(self._auction.bids()) if self._auction else self._by_signs(view)

    def _by_signs(self, view: View) -> Ints:
        """Return each student's skill with the best score, or -1 if their reviews can wait."""
        appraisal = prospects_of(view).overbooked(self._settings.booking)
        signs = Signs(view, appraisal)
        scores = np.zeros((view.students, view.skills), np.float32)
        for name, (first, last) in self._settings.weights.items():
            scores += np.float32(first + (last - first) * signs.progress) * signs.named(name)
        best = view.best_skill(scores.astype(np.float64))
        if not self._can_wait:
            return best
        steps_left = len(view.review_days) - view.step
        if self._saves_up:
            is_due = appraisal.quota_before_exam.sum(axis=1) >= appraisal.occasions_before_exam
        else:
            is_due = view.reviews_left > self._reviews_per_step * (steps_left - 1)
        return np.where(is_due | (view.reviews_left >= steps_left), best, -1)


def can_search(view: View) -> bool:
    """Return whether some review is left before a test, and the search is within its limit."""
    is_small = _search_cells(view.review_days, view.skills) <= MAX_SEARCH_CELLS
    return is_small and view.step < prospects_of(view).horizon.occasions_before[-1]


def searched_plan(view: View) -> Ints:
    """Return the skills of the best plan that the search finds, up to the last test."""
    prospects = prospects_of(view)
    occasions = prospects.horizon.occasions_before[-1] - view.step
    starts = [laid_out(prospects.appraisal_with(lateness), occasions) for lateness in _STARTS]
    if _can_fill_backwards(view):
        starts.append(filled_backwards(prospects, QUOTA_DELAYS))
    return searched(prospects, _ready(view), starts)


def _can_fill_backwards(view: View) -> bool:
    """Return whether one plan can serve for the coming exams, and the course is small enough."""
    reviews = len(view.review_days)
    is_small = (reviews + view.skills) * reviews <= _MOST_FILLING_WORK
    has_exams = not prospects_of(view).horizon.is_tested_throughout
    return is_small and has_exams and not _needs_feedback(view)


def _search_cells(review_days: Floats, skills: int) -> int:
    return (len(review_days) + skills) * len(np.unique(review_days))


def _needs_feedback(view: View) -> bool:
    """Return whether anything can happen that a plan made now does not foresee."""
    prospects = prospects_of(view)
    terms = prospects.terms
    if view.sessions or terms.costs.vary or terms.miss_rate or len(view.prerequisites):
        return True
    has_lessons_to_come = (view.introduction_days > view.day).any()
    has_shared_items = view.item_skills.shape[2] > 1
    if view.belief.prior.hidden or has_lessons_to_come or has_shared_items:
        return True
    return bool(answers_matter(view.belief, view.day).any())


def _ready(view: View) -> Floats:
    """Return the day after which each of the (students, skills) can be planned for."""
    prerequisites = Prerequisites(view.prerequisites.tolist(), view.skills)
    return np.where(prerequisites.open_skills(view.wins > 0), view.introduction_days, np.inf)
