"""What a learner is told about an item: their own answers, and a chance if it can be believed."""

from typing import NamedTuple

import numpy as np

from teachenv.simulation.tally import MISSES, STREAK
from teachenv.support.arrays import Flags, Floats, Ints
from teachenv.teachers.resting import MISSES_WHEN_SET_ASIDE, SHORT_REST
from teachenv.tutoring.reach import LEAST_MANAGEABLE, chances_on
from teachenv.tutoring.sitting import Sitting
from teachenv.tutoring.standing import REMEMBERED_OUTCOMES

#: A run of answers contradicts a chance that would make it less likely than this.
_TOO_UNLIKELY = 0.02


class Reason(NamedTuple):
    text: str
    #: Whether the learner's answers contradict the model, so that no chance should be shown.
    is_contradicted: bool


def reason(sitting: Sitting, item: int, chance: float, has_times: bool) -> Reason:
    """Tell the learner of the item's skill that is out of reach, or else has gone worst of late."""
    scenario = sitting.course.scenario
    standing = sitting.standing
    misses = standing.tally.counts[0, :, MISSES]
    skills = sitting.course.skills_of(item)
    out_of_reach = [k for k in skills if chance < LEAST_MANAGEABLE and _is_out_of_reach(sitting, k)]
    skill = max(out_of_reach or skills, key=lambda k: (misses[k], -standing.last_answered[k]))
    is_contradicted = contradicted(sitting, np.array([skill]), np.array([chance])).item()
    if len(skills) > 1 and not misses[skill]:  # Its other skills may well make the item hard.
        is_contradicted = False
    is_new = standing.tally.last_practised[0, skill] == -np.inf

    past = _past_of(sitting, skill, has_times)
    if scenario.is_deck:
        sentences = [f"{past.capitalize()}."]
    else:
        name = scenario.skill_names[skill]
        sentences = [f"{'Skill ' if name.isdecimal() else ''}{name}: {past}."]
    if is_contradicted:
        sentences.append("That is not what the model expects, so it gives no chance.")
    elif not (is_new and scenario.is_deck):  # Nobody is expected to know a new card.
        sentences.append(f"Your chance on this {scenario.protocol.item} now is {_about(chance)}.")
    if misses[skill] >= MISSES_WHEN_SET_ASIDE or (out_of_reach and not is_contradicted):
        again = "first" if is_new else "again"
        sentences.append(f"This {scenario.protocol.unit} needs teaching {again}.")
    return Reason(" ".join(sentences), is_contradicted)


def _is_out_of_reach(sitting: Sitting, skill: int) -> bool:
    """Return whether the learner can manage no open item on a skill. A card teaches itself."""
    if sitting.course.scenario.is_deck:
        return False
    _, chances = chances_on(sitting.standing.belief, sitting.day, skill, sitting.open_items)
    return bool((chances < LEAST_MANAGEABLE).all())


def contradicted(sitting: Sitting, skills: Ints, chances: Floats) -> Flags:
    """Return whether the learner's latest run of misses, or of wins, belies each skill's chance."""
    tally = sitting.standing.tally
    runs = np.minimum(tally.counts[0, skills], REMEMBERED_OUTCOMES)
    misses = runs[:, MISSES]
    # Older wins contradict nothing, since the learner may have forgotten.
    wins = runs[:, STREAK] * (sitting.day - tally.last_practised[0, skills] < SHORT_REST)
    likelihood = (1 - chances) ** misses * chances**wins
    return np.asarray((misses + wins > 1) & (likelihood < _TOO_UNLIKELY))


def _about(chance: float) -> str:
    """Put a chance into words that promise no certainty."""
    if 0.01 <= chance <= 0.99:
        return f"about {chance:.0%}"
    return "under 1%" if chance < 0.01 else "over 99%"


def _past_of(sitting: Sitting, skill: int, has_times: bool) -> str:
    standing = sitting.standing
    outcomes = f"{standing.outcomes.item(skill):b}"[1:]
    asked = len(outcomes)
    missed = outcomes.count("0")
    if not asked:
        return "you have not been asked about it yet"
    if asked == 1:
        past = f"you {'missed it' if missed else 'got it right'} the one time you were asked"
    else:
        which = f"the last {asked}" if missed in (0, asked) else f"{missed} of the last {asked}"
        past = f"you missed {which}" if missed else f"you got {which} right"
    if not has_times:
        return past
    answered = standing.last_answered.item(skill)
    practised = standing.tally.last_practised.item(skill)
    ago = _ago(sitting.day - answered)
    past += f", {ago}" if asked == 1 else f", and last tried {ago}"
    if practised > answered:
        past += f"; you studied it {_ago(sitting.day - practised)}"
    return past


def _ago(days: float) -> str:
    for unit, count in (("days", days), ("hours", 24 * days), ("minutes", 1440 * days)):
        if count >= 1.5:
            return f"{count:.0f} {unit} ago"
    return "just now"
