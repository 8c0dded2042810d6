"""This topic compares the teachers of the driving task, and renders the picture of its roads."""

from collections.abc import Iterator
from dataclasses import replace

from teachenv.demonstration.comparison import OBJECTIVE, compare
from teachenv.demonstration.env import DemonstrationTeachingEnv
from teachenv.demonstration.simulation import STEPS, STUDENTS
from teachenv.demonstration.teachers import NAMES, road_teacher
from teachenv.report.charts import Chart
from teachenv.report.demonstration import progress_chart, road_table
from teachenv.report.tables import Table
from teachenv.reproduction.bench import Bench, Part
from teachenv.reproduction.pictures import rendered_chart
from teachenv.support.plugins import load_plugin


def parts(bench: Bench) -> Iterator[Part]:
    """Yield the table and the chart of both students' progress, and the picture of roads."""
    charted = []
    rows: dict[object, dict[str, object]] = {}
    for student in STUDENTS:
        _, *other_seeds = load_plugin("agents", "roads").shipped(student)
        specs = {name: name for name in NAMES}
        specs |= {f"ppo, seed {seed}": file for seed, file in enumerate(other_seeds, 1)}
        teachers = {name: road_teacher(spec, student) for name, spec in specs.items()}
        results = compare(teachers, student, bench.size(1000), progress=bench.progress)
        ppo_seeds = [name for name in specs if name.startswith("ppo")]
        for own in road_table(results, {"ppo": ppo_seeds}).rows:
            row = rows.setdefault(own["teacher"], {"teacher": own["teacher"]})
            row[student] = own[OBJECTIVE]
            row[f"{student}, minus steepest"] = own["minus steepest"]
        charted.append(
            replace(results, curves=results.curves[results.curves["teacher"].isin(NAMES)])
        )
    title = f"{OBJECTIVE}, by what the student learns from"
    yield Table("roads", title, list(rows.values()))
    yield progress_chart(*charted)
    yield _picture()


def _picture() -> Chart:
    env = DemonstrationTeachingEnv(render_mode="rgb_array")
    env.reset(seed=0)
    for _ in range(2 * STEPS // 3):
        env.step(env.action_of("steepest"))
    return rendered_chart("DemonstrationTeaching-v0", "steepest", env.render())
