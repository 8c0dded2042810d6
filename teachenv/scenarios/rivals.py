"""A trained teacher's lead counts only against the strongest heuristics that we know."""

from teachenv.scenarios.scenario import Scenario
from teachenv.scenarios.tasks import BY_ID


def strongest_rivals(scenario: Scenario) -> dict[str, str]:
    """Return the heuristics to beat on a scenario, and what each knows.

    They are the general ones, and the tuned ones of any task that has this very scenario.
    """
    general = scenario.protocol.rivals(scenario.curriculum.most_skills_on_item)
    tasks = [task for task in BY_ID.values() if Scenario.load(task.scenario) == scenario]
    tuned = {spec: knowledge for task in tasks for knowledge, spec in task.heuristics.items()}
    return general | tuned
