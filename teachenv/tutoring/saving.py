"""A save is a store in a file, which also has the arguments of the Tutor that wrote it."""

import secrets
import shutil
import warnings
from pathlib import Path

from teachenv.support.errors import InputError
from teachenv.support.file_names import promised_format, warn_of_format
from teachenv.support.storage import PathLike, owned
from teachenv.support.terminal import counted
from teachenv.tutoring import old_saves
from teachenv.tutoring.store.database import NotADatabase
from teachenv.tutoring.store.merging import merge_store
from teachenv.tutoring.store.places import Place, read_place
from teachenv.tutoring.store.schema import SavedSettings
from teachenv.tutoring.store.store import Store

#: Numbers that change whenever a save's contents do.
Stamp = tuple[int | None, ...]


def place_of(path: PathLike) -> Place:
    """Return the place of a save."""
    place = read_place(path)
    if place.file is None:
        raise InputError("A save is a file. To use a database, give Tutor(scenario, store=URL).")
    return place


def read(path: PathLike) -> tuple[Store, SavedSettings, Stamp]:
    """Return a save of any version, with its settings and its stamp."""
    place = place_of(path)
    if not _file(place).exists():
        raise InputError(f"Cannot read {path} as a saved tutor: there is no such file.")
    store = _opened(place)
    if store is None:
        raise InputError(f"Cannot read {path} as a saved tutor: it is empty.")
    store.database.check_pages()
    settings = store.catalogue().saved
    if settings is None:
        raise InputError(
            f"{path} is a store that no Tutor was saved to, so it has no scenario. Open it with "
            "Tutor(scenario, store=path)."
        )
    return store, settings, _stamp(store, place)


def write(
    source: Store, settings: SavedSettings, path: PathLike, own: Stamp | None
) -> Stamp | None:
    """Save a store at `path`, where an earlier save stays whole until this one is.

    Args:
        own: the stamp that the file had when the source last had all of it. If it still has that,
            it is replaced. Otherwise its answers are kept, since others have put them there.

    Returns:
        The file's new stamp, or None if it has answers that the source may lack.
    """
    place = place_of(path)
    with owned(_file(place)) as file:
        if promised_format(Path(path)) not in ("sqlite3", "db"):
            warn_of_format(Path(path), "sqlite")
        earlier = _opened(place) if file.exists() else None
        if earlier is not None and not earlier.database.place.is_memory:
            return _write_into(earlier, source, settings, own)

        # A new file, or one of an older format, is made beside its place and then moved there.
        partial = file.with_name(f".{file.name}.{secrets.token_hex(4)}.partial")
        try:
            target = Store.open(Place(place.name, partial), source.catalogue().has_dates)
            if file.exists():
                shutil.copymode(file, partial)
            if earlier is not None and _stamp(earlier, place) != own:
                merge_store(earlier, target)
            stamp = _write_into(target, source, settings, own=None)
            target.database.close()
            partial.replace(file)
        finally:
            partial.unlink(missing_ok=True)
        return stamp


def _write_into(
    target: Store, source: Store, settings: SavedSettings, own: Stamp | None
) -> Stamp | None:
    """Write a save in one transaction. The file stays the same file, with its mode and links."""
    place = target.database.place
    with target.writing(), source.reading():
        is_replaced = _stamp(target, place) == own
        with target.changing() as catalogue:
            if is_replaced:
                for learner in target.learners():
                    target.remove_learner(learner.name)
            catalogue.saved = settings
        merge_store(source, target)
        others = len(target.learners()) - len(source.learners())
        has_more = others or target.count_rows() > source.count_rows()
        stamp = None if has_more else _stamp(target, place)
    if others:
        warnings.warn(
            f"{place.name} keeps {counted(others, 'learner')} whom this Tutor lacks. If they were "
            "forgotten, save to a new file.",
            stacklevel=5,
        )
    if is_replaced:  # The source may have forgotten a learner.
        target.database.wipe()
    target.database.close()
    return stamp


def _opened(place: Place) -> Store | None:
    """Return the store in a file, or None if it is empty. An old save is read into memory."""
    file = _file(place)
    store = Store(place)
    try:
        if file.is_file():
            return store if store.exists() else None
    except NotADatabase:
        if old_saves.is_old_save(file):
            return old_saves.read(file)
    raise InputError(f"{place.name} is not a saved tutor, or is damaged. Give another file.")


def _stamp(store: Store, place: Place) -> Stamp:
    if store.database.place.is_memory:  # It is an old save, and those were always written anew.
        status = _file(place).stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
    with store.reading():
        return store.revision(), sum(1 + learner.last_number for learner in store.learners())


def _file(place: Place) -> Path:
    assert place.file is not None
    return place.file
