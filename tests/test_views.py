"""Nothing that can be reached from a view changes the students, or tells a tutor what is hidden."""

import inspect
from contextlib import suppress
from types import FunctionType, ModuleType

import numpy as np
import pytest
from support import SMALL, SMALL_DECK, Levels

from teachenv import InputError, Scenario, Teacher, evaluate
from teachenv.evaluation.robustness import KINDS
from teachenv.scenarios.population import Population
from teachenv.simulation.cohort import Cohort
from teachenv.simulation.simulation import Simulation

#: For each kind, fixed values for every parameter that a tutor cannot see.
HIDDEN = {
    "das3h": ["ability", "difficulty", "easiness", "win_weights", "attempt_weights"],
    "atypical": ["ability", "difficulty", "easiness", "win_weights", "attempt_weights"],
    "dash": ["ability", "difficulty", "easiness"],
    "hlr": ["right_weight", "wrong_weight", "bias"],
    "act-r": ["decay_base", "decay_scale", "time_scale", "threshold", "noise"],
    "fsrs": [],
    "spaced": ["ability", "difficulty", "easiness", "learnability", "level"],
    Levels: ["ability", "difficulty", "decay", "rate", "level"],
}
OPTIONS = {"spillover": 0.5, "miss_rate": 0.2, "extra_skill_cost": 0.3}
pytestmark = [
    pytest.mark.parametrize("kind", [*KINDS, Levels]),
    pytest.mark.parametrize("base", [SMALL, SMALL.replace(**OPTIONS), SMALL_DECK], ids=repr),
]
_CALLS = {"gain": (True,)}


def public(thing, path="view"):
    """Each value behind a public name, with methods called where they need no argument."""
    for name in dir(thing):
        if not name.startswith("_"):
            with suppress(InputError, TypeError):
                value = getattr(thing, name)
                value = value(*_CALLS.get(name, ())) if inspect.ismethod(value) else value
                yield from public(value, name) if name == "model" else [(f"{path}.{name}", value)]


def everything(thing, path, seen):
    """Each object behind any attribute or container, private ones too."""
    if id(thing) in seen or isinstance(thing, type | FunctionType | ModuleType):
        return
    seen[id(thing)] = thing
    yield path, thing
    parts = dict(getattr(thing, "__dict__", {}))
    parts |= {name: getattr(thing, name) for name in getattr(type(thing), "__slots__", ())}
    if isinstance(thing, dict | list | tuple):
        parts |= thing if isinstance(thing, dict) else dict(enumerate(thing))
    if isinstance(thing, np.ndarray):
        parts["base"] = thing.base
    for name, part in parts.items():
        yield from everything(part, f"{path}.{name}", seen)


def walk(view):
    return everything([dict(public(view)), view], "", {})


def overwrite(things):
    for _, thing in things:
        if isinstance(thing, np.ndarray) and thing.flags.writeable:
            thing[...] = 0 if thing.dtype.kind in "iu" else 1


class Spy(Teacher):
    """Reviews the first skill, whatever it finds."""

    actions = "skill"

    def __init__(self, knowledge, look):
        self.knowledge = knowledge
        self.look = look

    def act(self, view):
        self.look(view)
        return np.zeros(view.students, int)


@pytest.mark.parametrize("knowledge", ["full", "history"])
def test_writing_to_all_that_can_be_reached_changes_no_student(kind, base, knowledge):
    def vandalise(view):
        things = list(walk(view))
        assert len(things) > 100
        truth = Scenario, Population, Cohort, Simulation
        assert not [path for path, thing in things if isinstance(thing, truth)]
        overwrite(things)
        for _, thing in things:
            if hasattr(thing, "combines"):
                vars(thing).update(dict.fromkeys(vars(thing)))

    scenario = base.replace(student=kind)
    rivals = ["greedy", "greedy:model=prior"]
    looked = set()

    def once(view):
        if view.step == 3 and not looked:
            looked.add(view)
            vandalise(view)

    harmless, harmed = (
        evaluate([Spy(knowledge, look), *rivals], scenario, runs=2, students=2).runs
        for look in (lambda view: None, once)
    )
    assert looked
    assert harmless.equals(harmed)


@pytest.mark.parametrize("knowledge", ["full", "history"])
def test_what_a_view_gives_out_is_read_only_or_a_copy(kind, base, knowledge):
    def look(view):
        before = {path: np.copy(value) for path, value in public(view) if hasattr(value, "dtype")}
        assert {"view.attempts", "view.observation", "model.recall", "model.gain"} <= set(before)
        overwrite(public(view))
        overwrite(everything(view.model.snapshot(), "", {}))
        np.testing.assert_equal({p: v for p, v in public(view) if p in before}, before)

    evaluate(Spy(knowledge, look), base.replace(student=kind), runs=2, students=2)


def test_a_history_view_does_not_change_when_the_hidden_parameters_do(kind, base, monkeypatch):
    # Every answer is wrong, so that the parameters have no honest way to show.
    monkeypatch.setattr(Cohort, "answer_thresholds", np.full((99, 4), 2.0))
    # Space that is reserved and not yet written would hold whatever was there before.
    monkeypatch.setattr(np, "empty", np.zeros)

    def seen(knowledge, value, **changes):
        found = []

        def look(view):
            values = (each for each in walk(view) if isinstance(each[1], np.ndarray | float))
            found.append({path: np.copy(each) for path, each in values})

        scenario = base.replace(student=kind, **dict.fromkeys(HIDDEN[kind], value), **changes)
        evaluate(Spy(knowledge, look), scenario, runs=2, students=2)
        return found

    np.testing.assert_equal(seen("history", 0.3), seen("history", 0.4, spillover=1))
    with pytest.raises(AssertionError):
        np.testing.assert_equal(seen("full", 0.3), seen("full", 0.4, spillover=1))
