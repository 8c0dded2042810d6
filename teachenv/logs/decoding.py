"""Turning a file's bytes into text."""

from dataclasses import dataclass, field
from pathlib import Path

from bs4.dammit import UnicodeDammit

from teachenv.support.errors import InputError

_USUAL = ["utf-8", "windows-1252", "latin-1"]


@dataclass
class Decoder:
    """Decodes files, and keeps a remark on each that was not read as UTF-8."""

    encoding: str | None = None
    remarks: dict[Path, str] = field(default_factory=dict)

    def decode(self, content: bytes, path: Path) -> str:
        """Return a file's text, in the encoding that was given or else in the first that fits."""
        if self.encoding is None:
            decoded = UnicodeDammit(content or b"\n", user_encodings=_USUAL)
            text = decoded.unicode_markup or ""
            used = str(decoded.original_encoding)
        else:
            try:
                text = content.decode(self.encoding).removeprefix("\ufeff")
                used = self.encoding
            except (LookupError, ValueError) as error:
                raise InputError(
                    f"Cannot read {path} as {self.encoding} ({error}). Give --encoding the one "
                    "that it was saved in, such as utf-8, windows-1251 or shift-jis."
                ) from None
        plain_name = used.lower().replace("_", "").replace("-", "")
        if not plain_name.startswith("utf8"):
            advice = "" if self.encoding else " If its names look wrong, give --encoding."
            self.remarks[path] = f"{path.name} was read as {used}, not UTF-8.{advice}"
        return text
