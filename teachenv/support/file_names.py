"""The ending of a file's name promises a format, and other programs go by that promise."""

import warnings
from collections.abc import Collection
from pathlib import Path

from teachenv.support.errors import InputError

#: Any other ending, such as .out or .2027, promises nothing.
_ENDINGS = {
    "tables": "csv tsv xlsx xlsm xls ods numbers parquet feather arrow dta sav rds h5",
    "data": "json jsonl ndjson toml yaml yml xml ics npy npz pkl pickle pt safetensors",
    "databases": "sqlite sqlite3 db apkg colpkg",
    "documents": "html htm md tex pdf doc docx odt rtf",
    "pictures": "png jpg jpeg gif svg",
    "archives": "zip gz bz2 xz zst tar",
}
_FORMATS = {ending for endings in _ENDINGS.values() for ending in endings.split()}


def promised_format(path: Path) -> str | None:
    """Return the format that the name promises, such as "csv", or None."""
    ending = path.suffix.lower().removeprefix(".")
    return ending if ending in _FORMATS else None


def require_format(path: Path, formats: Collection[str]) -> None:
    """Refuse a name that promises none of the formats that can be written."""
    promised = promised_format(path)
    if promised is not None and promised not in formats:
        endings = " or ".join(f".{each}" for each in formats)
        raise InputError(
            f"The name {path} promises a .{promised} file, which this would not be. "
            f"Give a name that ends in {endings}."
        )


def warn_of_format(path: Path, written: str) -> None:
    """Only warn of such a name, for a file that teachenv itself reads back under any name."""
    promised = promised_format(path)
    if promised not in (None, written):
        warnings.warn(f"{path} is written as {written}, not as {promised}.", stacklevel=3)
