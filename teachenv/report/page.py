"""A report is one HTML page that needs no other file, with its figures and tables beside it."""

from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from importlib import metadata
from itertools import chain, count
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from teachenv.report.charts import Chart
from teachenv.report.latex import latex
from teachenv.report.tables import Code, Table
from teachenv.support.storage import file_name, owned, require_unused, write_atomically

PAGE_FILE = "index.html"
#: Lists the files that a report wrote, which are all that the next one replaces.
_LIST_FILE = ".teachenv-report"


@dataclass(frozen=True)
class Section:
    """This is the part of a report that shows one result."""

    title: str
    #: This starts the names of its files.
    prefix: str
    parts: Sequence[Table | Chart]
    notes: Sequence[str] = ()
    #: Texts that the reader can unfold, by their titles.
    details: dict[str, str] = field(default_factory=dict)
    #: They head the section, and go with each of its tables into their files.
    warnings: Sequence[str] = ()
    #: Data to download, by file name.
    data: dict[str, bytes] = field(default_factory=dict)

    @property
    def all_warnings(self) -> list[str]:
        """Return its own warnings and those of its tables, each once."""
        tables = [part for part in self.parts if isinstance(part, Table)]
        texts = [*self.warnings, *(text for table in tables for text in table.warnings)]
        return list(dict.fromkeys(texts))


def section_title(kind: str, name: str) -> str:
    """Join a kind of result and its folder's name, which is empty for the report's own folder."""
    return f"{kind}: {name}" if name else kind


@contextmanager
def report_folder(folder: Path) -> Iterator[Path]:
    """Hold a new folder, or that of an earlier report, from before the work starts."""
    with owned(folder) as path:
        if not (path / _LIST_FILE).exists():
            require_unused(path, "Choose another folder with --out")
        yield path


def write_report(title: str, sections: Iterable[Section], folder: Path) -> Path:
    """Write a report, and return its page. An earlier one stays until this one is ready."""
    _replace_files(folder, report_files(title, sections))
    return folder / PAGE_FILE


def report_files(
    title: str, sections: Iterable[Section], template: str = "page.html", **values: Any
) -> dict[str, bytes]:
    """Return every file of a report by its path. `values` are for the page's template."""
    files: dict[str, bytes] = {}
    shown = []
    for section in sections:
        shown.append((section, [_show(part, section, files) for part in section.parts]))
        files |= {_data_file(name, section): data for name, data in section.data.items()}
    environment = Environment(
        loader=PackageLoader("teachenv.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["code"] = lambda cell: isinstance(cell, Code)
    environment.filters["column_order"] = _column_order
    environment.filters["data_file"] = _data_file
    values |= {"title": title, "sections": shown, "version": metadata.version("teachenv")}
    return files | {PAGE_FILE: environment.get_template(template).render(values).encode()}


def _data_file(name: str, section: Section) -> str:
    return f"data/{file_name(section.prefix)}-{name}" if section.prefix else f"data/{name}"


def _show(part: Table | Chart, section: Section, files: dict[str, bytes]) -> dict[str, Any]:
    """Add a part's files to `files`, and return what the template needs to show it."""
    if isinstance(part, Table):
        alone = replace(part, warnings=list(dict.fromkeys([*section.warnings, *part.warnings])))
        kind = "tables"
        contents = {"md": alone.markdown().encode(), "tex": latex(alone).encode()}
    else:
        kind = "figures"
        contents = part.files
    base = file_name(f"{section.prefix} {part.name}").lower()
    name = _unused_name(f"{kind}/{base}", next(iter(contents)), files)
    files |= {f"{name}.{ending}": content for ending, content in contents.items()}
    picture = b64encode(contents.get("png", b"")).decode()
    return {"part": part, "name": name, "endings": list(contents), "picture": picture}


def _unused_name(name: str, ending: str, files: dict[str, bytes]) -> str:
    """Return the name or, if a file has it already, the name with a number."""
    candidates = chain([name], (f"{name}-{number}" for number in count(2)))
    return next(candidate for candidate in candidates if f"{candidate}.{ending}" not in files)


def _column_order(table: Table) -> list[int]:
    """Put a teacher's name and its first number first, so that a phone shows them together."""
    headings = table.lines[0]
    is_led = "teacher" in headings and table.text_columns < len(headings)
    first = [headings.index("teacher"), table.text_columns] if is_led else []
    return list(dict.fromkeys([*first, *range(len(headings))]))


def _replace_files(folder: Path, files: dict[str, bytes]) -> None:
    """Write the files, and remove those that only an earlier report wrote."""
    listing = folder / _LIST_FILE
    earlier = set(listing.read_text(encoding="utf-8").split()) if listing.exists() else set()
    write_atomically(listing, "\n".join(sorted(earlier | files.keys())))
    for name, content in files.items():
        write_atomically(folder / name, content)
    for path in folder.glob("*/*"):
        if path.relative_to(folder).as_posix() in earlier - files.keys():
            path.unlink()
    write_atomically(listing, "\n".join(sorted(files)))
