"""SOAP (Vyas and others, 2024) is Adam in the basis where a matrix's gradients are uncorrelated.

A skill's features say much the same in many ways, and what decides between actions lies in their
small differences. Adam takes thousands of steps to reach those, and SOAP reaches them at once.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

#: How slowly the mean of the gradients is forgotten, and their squares and correlations.
_MEAN_DECAY = 0.9
_SQUARE_DECAY = 0.99
_STEPS_BETWEEN_BASES = 10
#: A longer side of a matrix keeps its own basis, since finding another costs its length cubed.
_LONGEST_SIDE = 128
_EPSILON = 1e-8


class Soap(torch.optim.Optimizer):
    """This optimiser rotates the gradient of each matrix, and is plain Adam for other weights."""

    def __init__(self, weights: Iterable[Tensor]) -> None:
        super().__init__(weights, {"lr": 1e-3})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weights in group["params"]:
                if weights.grad is not None:
                    state = self.state[weights]
                    if not state:
                        state |= _first_state(weights)
                    weights.sub_(_direction(weights.grad, state), alpha=group["lr"])


def _first_state(weights: Tensor) -> dict[str, Tensor]:
    state = {
        "step": torch.zeros(()),
        "mean": torch.zeros_like(weights),
        "square": torch.zeros_like(weights),
    }
    if weights.ndim == 2:
        for side, length in zip(("rows", "columns"), weights.shape, strict=True):
            if length <= _LONGEST_SIDE:
                state[f"{side}_products"] = weights.new_zeros(length, length)
                state[f"{side}_basis"] = weights.new_zeros(length, length)
    return state


def _direction(gradient: Tensor, state: dict[str, Tensor]) -> Tensor:
    """Take a gradient into `state`, and return the step for a learning rate of 1."""
    step = int(state["step"].add_(1))
    for side in ("rows", "columns"):
        if f"{side}_basis" in state:
            along = gradient if side == "rows" else gradient.T
            products = state[f"{side}_products"].addmm_(along, along.T, beta=_SQUARE_DECAY)
            if step < _STEPS_BETWEEN_BASES or step % _STEPS_BETWEEN_BASES == 0:
                # The eigenvalues are in order, so each square stays with a like direction.
                state[f"{side}_basis"].copy_(torch.linalg.eigh(products.double()).eigenvectors)

    rows = state.get("rows_basis")
    columns = state.get("columns_basis")
    mean = _rotated(state["mean"].lerp_(gradient, 1 - _MEAN_DECAY), rows, columns)
    square = state["square"].lerp_(_rotated(gradient, rows, columns).square(), 1 - _SQUARE_DECAY)
    # Both averages start at 0, for which this corrects.
    correction = (1 - _SQUARE_DECAY**step) ** 0.5 / (1 - _MEAN_DECAY**step)
    direction = mean / square.sqrt().add_(_EPSILON).div_(correction)
    if gradient.ndim == 2:  # A square may be far too small for the new basis, and wreck a policy.
        direction.clamp_(-1, 1)
    return _rotated(direction, rows, columns, back=True)


def _rotated(
    matrix: Tensor, rows: Tensor | None, columns: Tensor | None, back: bool = False
) -> Tensor:
    if rows is not None:
        matrix = (rows if back else rows.T) @ matrix
    if columns is not None:
        matrix = matrix @ (columns.T if back else columns)
    return matrix
