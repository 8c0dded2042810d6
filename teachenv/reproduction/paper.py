"""This topic runs the paper's heuristics, and sets the results beside its tables 4 to 7."""

from collections.abc import Iterator

from teachenv.report.tables import Code, Table, interval
from teachenv.reproduction.bench import Bench, Part

#: The paper's ACP_L, ACP_R, relative ACP_L and relative ACP_R, at its best settings.
PUBLISHED = {
    "standard": {
        "no-review": (0.318, 0.297, -0.404, -0.593),
        "random": (0.567, 0.695, 0, 0),
        "mu-back:mu=1": (0.589, 0.753, 0.036, 0.093),
        "threshold:theta=0.4": (0.599, 0.754, 0.050, 0.089),
        "threshold-multi:theta=0.2": (0.604, 0.814, 0.059, 0.189),
        "greedy": (0.579, 0.759, 0.017, 0.100),
        "greedy-multi": (0.592, 0.816, 0.039, 0.194),
    },
    "atypical": {
        "no-review": (0.316, 0.304, -0.318, -0.303),
        "random": (0.465, 0.418, 0, 0),
        "mu-back:mu=2": (0.453, 0.415, -0.021, -0.007),
        "threshold:theta=0.5": (0.468, 0.419, 0.007, 0.005),
        "threshold-multi:theta=0.2": (0.505, 0.434, 0.083, 0.040),
        "greedy": (0.470, 0.441, 0.012, 0.073),
        "greedy-multi": (0.482, 0.458, 0.035, 0.112),
    },
}


def parts(bench: Bench) -> Iterator[Part]:
    """Yield a table for each of the paper's two populations of students."""
    for scenario, published in PUBLISHED.items():
        (results,) = bench.run(bench.plan(list(published), scenario, 10_000, students=4))
        summary = results.summary()
        rows = []
        for teacher, (_, ours) in zip(published, summary.iterrows(), strict=True):
            acp_l, acp_r, relative_l, relative_r = published[teacher]
            rows.append(
                {
                    "teacher": Code(teacher),
                    "ACP_L": f"{interval(ours, 'acp_l', '.3f')} ({acp_l:.3f})",
                    "ACP_R": f"{interval(ours, 'acp_r', '.3f')} ({acp_r:.3f})",
                    "relative ACP_L": f"{ours['relative_acp_l']:+.3f} ({relative_l:+.3f})",
                    "relative ACP_R": f"{ours['relative_acp_r']:+.3f} ({relative_r:+.3f})",
                }
            )
        yield Table(f"paper-{scenario}", f"{scenario}, with the paper's figures in brackets", rows)
