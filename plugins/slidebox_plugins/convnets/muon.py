"""Muon (Jordan et al. 2024): momentum whose matrix is made nearly orthogonal before each step.

PyTorch's own works in bfloat16. On a processor without that, it takes longer than all the rest of
a step.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

MOMENTUM = 0.9
ROUNDS, LINEAR, CUBIC, QUINTIC = 5, 3.4445, -4.775, 2.0315
"""The paper's Newton-Schulz iteration, which takes each singular value to about 1."""


class Muon:
    def __init__(self, matrices: Sequence[Tensor], decay: float) -> None:
        self.matrices, self.decay = matrices, decay
        self.momenta = [torch.zeros_like(matrix) for matrix in matrices]

    def step(self, rate: float) -> None:
        """It uses up the gradients."""
        for matrix, momentum in zip(self.matrices, self.momenta, strict=True):
            gradient, matrix.grad = matrix.grad, None
            momentum.lerp_(gradient, 1 - MOMENTUM)
            direction = _orthogonal(gradient.lerp_(momentum, MOMENTUM))
            length = rate * math.sqrt(max(len(matrix) / matrix.shape[1], 1))
            matrix.data.mul_(1 - rate * self.decay).sub_(direction, alpha=length)


def _orthogonal(matrix: Tensor) -> Tensor:
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(ROUNDS):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(
            gram.addmm(gram, gram, beta=CUBIC, alpha=QUINTIC), matrix, beta=LINEAR
        )
    return matrix
