"""Tensors are stored in a format that holds no code, and come out the same on every run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from teachenv.support.errors import InputError
from teachenv.support.storage import write_atomically


def write_tensors(path: Path, tensors: dict[str, Tensor], notes: str = "") -> None:
    """Write named tensors to a safetensors file, with a text of `notes` in its header."""
    on_cpu = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    write_atomically(path, safetensors.torch.save(on_cpu, {"notes": notes}))


def read_tensors(path: Path) -> tuple[dict[str, Tensor], str]:
    """Return the tensors and the notes that `write_tensors` stored."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            tensors = {name: file.get_tensor(name).clone() for name in list(file.keys())}
            return tensors, (file.metadata() or {}).get("notes", "")
    except (OSError, safetensors.SafetensorError) as error:
        raise InputError(
            f"{path} is missing, truncated or damaged ({error}). Restore it, or train again."
        ) from None


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep torch to one thread. More gain little here, and their number would change sums."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
