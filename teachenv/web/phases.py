"""The phases of a study, and which of a participant's trials belong to each."""

from teachenv.web.definition import StudySettings

FIRST_QUIZ = "first quiz"
LEARNING = "learning"
SECOND_QUIZ = "second quiz"
DELAYED_TEST = "delayed test"
#: Someone who has not finished and has been idle for so long has dropped out, until they return.
IDLE_MINUTES = 30


class Phases:
    """The order of a study's trials, which are numbered from 1. A trial asks one card once."""

    def __init__(self, settings: StudySettings) -> None:
        #: The number of trials in each phase, in order.
        self.sizes = {
            FIRST_QUIZ: settings.cards,
            LEARNING: settings.showings,
            SECOND_QUIZ: settings.cards,
        }
        #: A participant has finished once this trial is answered, even if a delayed test follows.
        self.finishing_trial = sum(self.sizes.values())
        if settings.delayed_test:
            self.sizes[DELAYED_TEST] = settings.cards
        self._of_trials = [phase for phase, size in self.sizes.items() for _ in range(size)]
        self.last_trial = len(self._of_trials)

    def of(self, trial: int) -> str:
        """Return the phase that a trial belongs to."""
        return self._of_trials[trial - 1]

    def progress(self, answered: int) -> list[tuple[str, int, int]]:
        """Return each phase's name, its trials done after so many answers, and its size."""
        done = self._of_trials[:answered]
        return [(phase, done.count(phase), size) for phase, size in self.sizes.items()]
