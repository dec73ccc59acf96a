"""Images without the object."""

from collections.abc import Iterable
from pathlib import Path

from attrs import frozen

from slidebox import DataFormat, Sample
from slidebox.images import list_images


@frozen(kw_only=True)
class Negatives(DataFormat):
    """A folder of images, of any size, that hold no object."""

    name = "negatives"

    def read(self, path: Path, split: str | None, problems: list[str]) -> Iterable[Sample]:
        return [Sample(str(image), image) for image in list_images(path)]
