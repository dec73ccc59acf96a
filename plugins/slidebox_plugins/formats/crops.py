"""Images that are each one window."""

from collections.abc import Iterable
from pathlib import Path

from attrs import frozen

from slidebox import DataFormat, Sample, parameter
from slidebox.images import image_size, list_images
from slidebox_plugins.formats.common.reading import leaving_out


@frozen(kw_only=True)
class Crops(DataFormat):
    """A folder of images that each show one object, framed as in the window, at any scale."""

    name = "crops"

    margin: int = parameter(0, "Pixels of context around the window, on each side.", at_least=0)

    def read(self, path: Path, split: str | None, problems: list[str]) -> Iterable[Sample]:
        samples = []
        for image in list_images(path):
            with leaving_out(f"{image}:", problems):
                samples.append(self._sample(image))
        return samples

    def _sample(self, image: Path) -> Sample:
        (width, height), margin = image_size(image), self.margin
        if min(width, height) <= 2 * margin:
            raise ValueError(f"a margin of {margin} leaves nothing of it")
        box = margin, margin, width - margin, height - margin
        return Sample(str(image), image, [box], background=False, crop=True)
