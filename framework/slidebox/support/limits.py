"""Sizes past which input is refused. docs/inputs.md states them for users."""

import os

from attrs import frozen

from slidebox.support.errors import SlideboxError


@frozen
class Limit:
    """A maximum that the environment variable `setting` can change."""

    unit: str
    setting: str
    default: int

    @property
    def value(self) -> int:
        text = os.environ.get(self.setting, str(self.default))
        try:
            return int(float(text))
        except ValueError, OverflowError:
            raise SlideboxError(f"{self.setting} must be a number, not '{text}'.") from None

    def enforce(self, amount: float, subject: str) -> None:
        if amount > self.value:
            raise self.refusal(f"{subject} has {amount:,.0f} {self.unit}")

    def refusal(self, cause: str) -> SlideboxError:
        return SlideboxError(
            f"{cause}; the limit is {self.value:,} {self.unit}. Set {self.setting} to raise it."
        )


MAX_PIXELS = Limit("pixels", "SLIDEBOX_MAX_PIXELS", 150_000_000)
MAX_WINDOWS = Limit("windows", "SLIDEBOX_MAX_WINDOWS", 500_000_000)
MAX_GRID_POINTS = Limit("grid points", "SLIDEBOX_MAX_GRID_POINTS", 2_000_000)
MAX_MODEL_BYTES = Limit("unpacked bytes", "SLIDEBOX_MAX_MODEL_BYTES", 1_000_000_000)
MAX_TRAINING_BYTES = Limit("bytes of features", "SLIDEBOX_MAX_TRAINING_BYTES", 8_000_000_000)
