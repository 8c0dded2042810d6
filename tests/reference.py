"""DAS3H and the heuristics, equation by equation, for one student. Shares no code with teachenv."""

import math
from statistics import fmean

WINDOWS = (1 / 24, 1, 7, 30, math.inf)


class Student:
    def __init__(self, course, ability, windows=WINDOWS):
        self.course = course
        self.ability = ability
        self.windows = windows
        self.events = []  # (day, skill, won)

    def practise(self, day, skills, won):
        self.events += [(day, skill, won) for skill in skills]

    def chance(self, day, skills, difficulty, also=()):
        logit = self.ability - difficulty
        for k in skills:
            logit += self.course["easiness"][k]
            for w, window in enumerate(self.windows):
                outcomes = [
                    won
                    for when, skill, won in [*self.events, *also]
                    if skill == k and 0 <= round(day - when, 9) < round(window, 9)
                ]
                logit += self.course["win_weights"][k][w] * math.log(1 + sum(outcomes))
                logit += self.course["attempt_weights"][k][w] * math.log(1 + len(outcomes))
        return 1 / (1 + math.exp(-logit))

    def acp(self, day):
        return fmean(self.chance(day, [k], 1.0) for k in range(len(self.course["easiness"])))

    def expected_gain(self, day, skill, test_days):
        difficulty = fmean(self.course["difficulty"])

        def retention(also):
            return fmean(self.chance(test, [skill], difficulty, also) for test in test_days)

        p = self.chance(day, [skill], difficulty)
        after = p * retention([(day, skill, True)]) + (1 - p) * retention([(day, skill, False)])
        return after - retention([])


def introduced_student(course, ability, introduction_days, windows=WINDOWS):
    """Events count only from their day on, so every introduction can be entered at once."""
    student = Student(course, ability, windows)
    for skill, day in enumerate(introduction_days):
        student.practise(day, [skill], False)
    return student


def feasible_items(item_skills, introduction_days, day, containing=()):
    return [
        item
        for item, skills in enumerate(item_skills)
        if all(introduction_days[k] < day for k in skills) and set(containing) <= set(skills)
    ]


def algorithm_3(item_skills, introduction_days, day, priority):
    chosen = []
    for skill in sorted(range(len(priority)), key=lambda k: -priority[k]):
        if feasible_items(item_skills, introduction_days, day, [*chosen, skill]):
            chosen.append(skill)
    return chosen
