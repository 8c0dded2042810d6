"""What the benchmark scripts share."""

from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parent.parent
FIGURES = ROOT / "docs" / "figures"


def print_markdown(title: str, rows: list[dict[str, object]]) -> None:
    table = pd.DataFrame(rows, dtype=object).fillna("")
    lines = [list(table.columns), ["---"] * table.shape[1], *table.astype(str).to_numpy().tolist()]
    print(f"\n{title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)


def interval(row: pd.Series, name: str, style: str = "+.4f") -> str:
    return f"{row[name]:{style}} ± {row[f'{name}_ci']:{style.lstrip('+')}}"
