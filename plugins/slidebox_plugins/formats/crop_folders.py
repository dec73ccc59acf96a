"""A folder of positive crops beside a folder of negatives."""

from collections.abc import Iterable
from pathlib import Path

from attrs import frozen

from slidebox import DataFormat, Sample, SlideboxError
from slidebox_plugins.formats.common.splits import no_split, split_key, splits_in
from slidebox_plugins.formats.crops import Crops
from slidebox_plugins.formats.negatives import Negatives
from slidebox_plugins.formats.opencv_list import OpencvList

POSITIVE = "pos", "positive", "positives", "p"
NEGATIVE = "neg", "negative", "negatives", "n", "background", "backgrounds"


@frozen(kw_only=True)
class CropFolders(DataFormat):
    """A folder that holds `pos`, with a crop of each object, and `neg`, with images of none."""

    name = "crop-folders"
    has_splits = True
    gives_way = True

    @classmethod
    def recognises(cls, path: Path) -> bool:
        # OpenCV's tutorials use these folders too, for whole images that a list labels.
        return bool(_pairs(path)) and not OpencvList.recognises(path)

    def splits(self, path: Path) -> list[str]:
        return splits_in((positive for positive, _ in _pairs(path).values()), path, stems=False)

    def read(self, path: Path, split: str | None, problems: list[str]) -> Iterable[Sample]:
        if not (pairs := _pairs(path)):
            raise SlideboxError(f"{path} must hold the folders pos and neg.")
        names = [folder.name for folder in pairs if folder != path]
        if split is not None and split_key(split) not in map(split_key, names):
            raise no_split(path, split, names)
        for folder, (positive, negative) in pairs.items():
            if split is None or split_key(folder.name) == split_key(split):
                yield from Crops().read(positive, None, problems)
                yield from Negatives().read(negative, None, problems)


def _pairs(path: Path) -> dict[Path, tuple[Path, Path]]:
    """In the folder itself, or in one for each split."""
    pairs = {}
    for folder in (path, *sorted(path.glob("*/"))):
        inside = {other.name.lower(): other for other in sorted(folder.glob("*/"))}
        positive, negative = (
            [inside[n] for n in names if n in inside] for names in (POSITIVE, NEGATIVE)
        )
        if positive and negative:
            pairs[folder] = positive[0], negative[0]
    return pairs
