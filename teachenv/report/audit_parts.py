"""This module shows an audit as a table and a figure."""

from matplotlib.figure import Figure

from teachenv.audit import LEARNERS, MARGIN, Effect
from teachenv.report.charts import Chart
from teachenv.report.tables import Table

_CAPTION = (
    f"Mean recall of {LEARNERS:,} simulated learners. An effect must be at least {MARGIN:.0%}."
)


def audit_table(effects: list[Effect], student: str) -> Table:
    """Say of each effect whether the student shows it, and on what evidence."""
    rows = [
        {"effect": each.name, "shown": "yes" if each.is_shown else "NO", "recall": each.evidence}
        for each in effects
    ]
    shown = sum(each.is_shown for each in effects)
    finding = f"It shows {shown} of these {len(effects)} effects, all of which people show."
    return Table("audit", f"Audit of {student}", rows, 3, [_CAPTION], [finding])


def audit_chart(effects: list[Effect], student: str) -> Chart:
    """Draw a panel for each effect."""

    def draw(figure: Figure) -> None:
        figure.suptitle(f"Audit of {student}", parse_math=False)
        *panels, spare = figure.subplots(2, 3, sharey=True).flat
        spare.remove()
        for axes, effect in zip(panels, effects, strict=True):
            curves = effect.curves
            for name in curves:
                axes.plot(curves.index, curves[name], "o-", markersize=3, label=name)
            axes.set_title(f"{effect.name}:\n{'shown' if effect.is_shown else 'NOT shown'}")
            axes.set(xlabel=curves.index.name, ylim=(-0.2, 1.03), yticks=(0, 0.25, 0.5, 0.75, 1))
            if curves.index.dtype.kind == "f":
                axes.set_xscale("log")
                axes.xaxis.set_major_formatter("{x:g}")
                axes.minorticks_off()
            else:
                axes.set_xticks(curves.index)
            if len(curves.columns) > 1:
                axes.legend(loc="lower center", fontsize="small", ncols=2, borderaxespad=0)
        figure.supylabel("recall")

    return Chart("audit", f"Audit of {student}", _CAPTION, draw, (9, 5.6))
