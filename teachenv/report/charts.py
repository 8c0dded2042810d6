"""A `Chart` is a figure with its caption. This module also has what all figures share."""

import io
import math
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
#: Leaving these out makes the same figure give the same bytes.
_METADATA = {"png": {"Software": None}, "pdf": {"CreationDate": None}}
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
    """This is a figure that is drawn only when its files are asked for."""

    #: The name of its files.
    name: str
    title: str
    caption: str
    draw: Callable[[Figure], object]
    #: The width and height, in inches.
    size: tuple[float, float] = (7.5, 3.6)

    @cached_property
    def files(self) -> dict[str, bytes]:
        """Return what `render` gives, and draw it only once."""
        return self.render()

    def render(self) -> dict[str, bytes]:
        """Draw the figure, and return its files under "png" and "pdf"."""
        files = {}
        with matplotlib.rc_context(_STYLE):
            figure = Figure(self.size, dpi=DPI)
            self.draw(figure)
            for kind, metadata in _METADATA.items():
                content = io.BytesIO()
                figure.savefig(content, format=kind, metadata=metadata)
                files[kind] = content.getvalue()
                figure.set_layout_engine("none")  # Laying out is half the cost.
        return files


def label(name: object, longest: int = 48) -> str:
    """Return a name that is safe to draw, with its middle left out if it is too long."""
    text = printable(name)
    half = longest // 2
    return text if len(text) <= longest else f"{text[:half]}…{text[1 - half :]}"


def shades(count: int) -> Iterator[Any]:
    """Give a colour for each of some ordered values."""
    return iter(matplotlib.colormaps["viridis"](np.linspace(0, 0.92, count)))


def plot_band(axes: Axes, x: Any, rows: pd.DataFrame, column: str, name: str, **style: Any) -> None:
    """Draw a column as a line, in the band of its `_ci` column."""
    mean = rows[column].to_numpy(float)
    spread = rows[f"{column}_ci"].to_numpy(float)
    mean = np.where(np.isfinite(mean), mean, np.nan)
    every = math.ceil(len(mean) / _MOST_MARKERS)
    # matplotlib hides a label that starts with an underscore. `add_legend` strips the space.
    (line,) = axes.plot(x, mean, label=f" {label(name)}", markevery=every, **style)
    axes.fill_between(x, mean - spread, mean + spread, color=line.get_color(), alpha=0.13, lw=0)


def add_legend(figure: Figure, axes: Axes, title: str | None = None) -> None:
    """Put the labels of one panel in a legend beside the figure, which grows to make room."""
    handles, labels = axes.get_legend_handles_labels()
    columns = math.ceil(len(labels) / _LEGEND_ROWS)
    legend = figure.legend(
        handles, map(str.strip, labels), loc="outside right upper", ncols=columns, title=title
    )
    width, height = (pixels / figure.dpi for pixels in legend.get_window_extent().size)
    figure.set_size_inches(figure.get_figwidth() + width, max(figure.get_figheight(), height + 0.3))
