"""Other labels, narrowed to the boxes of one shape."""

from collections.abc import Iterable
from pathlib import Path

from attrs import frozen

from slidebox.core.component import parameter
from slidebox.core.sample import Sample
from slidebox.data.format import DataFormat
from slidebox.data.shapes import of_shape
from slidebox.data.sources import recognise


@frozen(kw_only=True)
class OneShape(DataFormat):
    """The boxes whose width over height is in a range. The others are ignored."""

    name = "one-shape"
    has_splits = True

    labels: DataFormat | None = parameter(None, "The labels' own format; recognised if left out.")
    at_least: float | None = parameter(None, "The least width over height.", above=0)
    below: float | None = parameter(None, "What the width over height stays under.", above=0)

    def splits(self, path: Path) -> list[str]:
        return (self.labels or recognise(path)).splits(path)

    def read(self, path: Path, split: str | None, problems: list[str]) -> Iterable[Sample]:
        samples = (self.labels or recognise(path)).read(path, split, problems)
        return [of_shape(sample, self.at_least, self.below) for sample in samples]
