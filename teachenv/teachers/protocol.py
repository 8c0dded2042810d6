"""A Teacher looks at a view of the students, and chooses what each of them reviews next."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.view import View
from teachenv.support.errors import InputError


class Teacher:
    """A teacher chooses the next review for a batch of students. Subclass it and write `act`.

    The attributes below declare what the teacher sees and what it returns.
    """

    #: What `act` returns: "priority", "skill", "subset" or "item".
    actions: str = "priority"
    #: With "history" it knows only the answers. With "full", `view.model` has the true parameters.
    knowledge: str = "history"
    #: The form of `view.observation`: any that an environment's `observations` takes.
    observations: str = "flat"
    #: With history knowledge, a kind of student or a fitted scenario to put behind `view.model`.
    belief: str | Scenario | None = None
    #: Whether `act` keeps something from one review to the next, which a Tutor must then replay.
    has_state: bool = False
    #: Whether `evaluate` gives the others' leads as shares of this teacher's.
    is_ceiling: bool = False
    #: Values of constructor settings for `evaluate` to tune, where the spec leaves them open.
    grid: ClassVar[Mapping[str, Sequence[Any]]] = {}

    def check(self, scenario: Scenario) -> None:
        """Raise InputError if this teacher cannot work in `scenario`. It runs before any work."""

    def reset(self, view: View) -> None:
        """Prepare for the batch of students in `view`. It is called before their first review."""

    def act(self, view: View) -> ArrayLike:
        """Return the next action for each student in `view`.

        Priorities are an array of (students, skills). For the other kinds of action, return each
        student's number of a skill, subset or item, or -1 for no review.
        """
        raise InputError(f"{type(self).__name__} has no act(self, view) method. Write one.")

    def _for_scenario(self, scenario: Scenario) -> "Teacher":
        """Return the teacher to run in `scenario`. Override this if its attributes depend on it."""
        return self


class Adopted(Teacher):
    """This makes a Teacher of a function of the view, or of any object that has `act`.

    The source may declare `actions`, `knowledge` and so on as attributes, as a Teacher does.
    """

    def __init__(self, source: Any) -> None:
        self._source = source
        self._act: Callable[[View], ArrayLike] = getattr(source, "act", source)
        for name in ("actions", "knowledge", "observations", "belief", "has_state"):
            setattr(self, name, getattr(source, name, getattr(self, name)))

    def reset(self, view: View) -> None:
        if hasattr(self._source, "reset"):
            self._source.reset(view)

    def act(self, view: View) -> ArrayLike:
        try:
            return self._act(view)
        except Exception as error:
            is_torch_module = hasattr(self._source, "state_dict")
            if is_torch_module and self._act is self._source:
                raise InputError(
                    "This torch module was called with a view, and failed. If it takes "
                    'observations, say what it knows: as_teacher(module, knowledge="history").'
                ) from error
            raise
