"""A figure with its caption, and what all figures share."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from teachenv.support.terminal import printable

DPI = 150
RIGHT = "#0072b2"
WRONG = "#d55e00"
GREY = "#666666"
_LEGEND_ROWS = 20
_MOST_MARKERS = 20
_STYLE: dict[Any, Any] = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "text.parse_math": False,  # Names stay text.
    "text.usetex": False,
}


@dataclass(frozen=True)
class Chart:
    #: Of its files.
    name: str
    title: str
    caption: str
    draw: Callable[[Figure], object]
    #: In inches.
    size: tuple[float, float] = (7.5, 3.6)

    @cached_property
    def files(self) -> dict[str, bytes]:
        """What `render` gives, drawn only once."""
        return self.render()

    def render(self) -> dict[str, bytes]:
        """As "png" and as "pdf"."""
        files = {}
        with matplotlib.rc_context(_STYLE):
            self.draw(figure := Figure(self.size, dpi=DPI))
            for kind, metadata in (("png", {"Software": None}), ("pdf", {"CreationDate": None})):
                figure.savefig(content := io.BytesIO(), format=kind, metadata=metadata)
                files[kind] = content.getvalue()
                figure.set_layout_engine("none")  # Laying out is half the cost.
        return files


def label(name: object, longest: int = 48) -> str:
    text = printable(name)
    half = longest // 2
    return text if len(text) <= longest else f"{text[:half]}…{text[1 - half :]}"


def shades(count: int) -> Iterator[Any]:
    """Colours for values in order."""
    return iter(matplotlib.colormaps["viridis"](np.linspace(0, 0.92, count)))


def plot_band(axes: Axes, x: Any, rows: pd.DataFrame, column: str, name: str, **style: Any) -> None:
    """A column as a line, in the band of its `_ci` column."""
    mean, spread = (rows[each].to_numpy(float) for each in (column, f"{column}_ci"))
    mean = np.where(np.isfinite(mean), mean, np.nan)
    every = -(-len(mean) // _MOST_MARKERS)
    (line,) = axes.plot(x, mean, label=f" {label(name)}", markevery=every, **style)
    axes.fill_between(x, mean - spread, mean + spread, color=line.get_color(), alpha=0.13, lw=0)


def add_legend(figure: Figure, axes: Axes, title: str | None = None) -> None:
    """Beside the figure, which grows to make room. The labels are those of one of its axes."""
    handles, labels = axes.get_legend_handles_labels()
    columns = -(-len(labels) // _LEGEND_ROWS)
    legend = figure.legend(
        handles, map(str.strip, labels), loc="outside right upper", ncols=columns, title=title
    )
    width, height = (pixels / figure.dpi for pixels in legend.get_window_extent().size)
    figure.set_size_inches(figure.get_figwidth() + width, max(figure.get_figheight(), height + 0.3))
