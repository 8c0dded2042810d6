"""A trained teacher's folder holds these files and this record. Reading it needs no torch."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from teachenv.support.errors import InputError
from teachenv.support.storage import read_record, write_record
from teachenv.training import TrainingSettings

FORMAT_VERSION = 2
RECORD_FILE = "teacher.json"
WEIGHTS_FILE = "weights.safetensors"
CHECKPOINT_FILE = "checkpoint.safetensors"
CURVES_FILE = "curves.csv"
TENSORBOARD_FOLDER = "tensorboard"


@dataclass(frozen=True)
class TeacherRecord:
    """All that is stored about a teacher besides its weights and its scenario."""

    settings: TrainingSettings
    #: The algorithm's hyperparameters in full, defaults included.
    recipe: dict[str, bool | int | float]
    #: What the weights assume about observations and actions.
    requirements: dict[str, Any]
    #: The versions of the packages that trained it.
    versions: dict[str, str]
    #: The steps, the time and the best validation of the training. It is None until that ends.
    outcome: dict[str, int | float] | None = None

    def write(self, folder: Path) -> None:
        write_record(folder / RECORD_FILE, FORMAT_VERSION, asdict(self))

    @classmethod
    def read(cls, folder: Path) -> "TeacherRecord":
        """Read a folder's record, and refuse one that is missing or damaged."""
        path = folder / RECORD_FILE
        if not path.is_file():
            raise InputError(f"{folder} has no {RECORD_FILE}. Give a folder that train wrote.")
        try:
            return TypeAdapter(cls).validate_python(read_record(path, FORMAT_VERSION))
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            raise InputError(
                f"{path} is damaged ({place}: {first['msg']}). Restore it, or train again."
            ) from None
