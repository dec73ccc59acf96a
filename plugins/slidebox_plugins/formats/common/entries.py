"""The images that one label file names, and where each of them is."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from slidebox import ImageIndex, Mark, SlideboxError
from slidebox_plugins.formats.common.splits import SplitFolders


class Entry(NamedTuple):
    """One image, as the file has it."""

    name: str
    marks: list[Mark]
    size: tuple[float, float] = (0, 0)
    whole: float | None = None
    """For corners that are shares of the image's size: 1 for fractions, 100 for per cent."""
    split: str = ""
    """If the file itself says which one the image is in."""
    other_name: str = ""
    """What it is called if no image has the first name."""
    frame: int | None = None
    """Its number from 0, if the name is that of a video."""
    in_video: bool = False
    """Whether the images of its folder are frames of one video."""


def find_entries(
    entries: Sequence[Entry], file: Path, folders: SplitFolders, splits_are_folders: bool
) -> list[Path | SlideboxError]:
    """Each entry's image, looked for first in the folder that is named like its split."""
    anywhere = _find_names(entries, folders.images, file.parent)
    uses = Counter(name for name, _ in {(entry.name, entry.split) for entry in entries})
    by_split: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        by_split[entry.split].append(entry)
    found: dict[tuple[str, str], Path | SlideboxError] = {}
    for split, own in by_split.items():
        narrow = folders.named(split) if split else folders.of_file(file)
        near = _find_names(own, narrow, file.parent) if narrow else {}
        settled = splits_are_folders and any(isinstance(image, Path) for image in near.values())
        for name in (entry.name for entry in own):
            if isinstance(near.get(name), Path):
                found[name, split] = near[name]
            elif uses[name] > 1 and (splits_are_folders or narrow):
                found[name, split] = SlideboxError(f"there is no image '{name}' for '{split}'")
            else:
                found[name, split] = near[name] if settled and _is_bare(name) else anywhere[name]
    return [found[entry.name, entry.split] for entry in entries]


def _is_bare(name: str) -> bool:
    """Whether it leaves open which folder its image is in."""
    return not re.search(r"[/\\]", name)


def _find_names(
    entries: Sequence[Entry], images: ImageIndex, beside: Path
) -> dict[str, Path | SlideboxError]:
    found = images.find_all((entry.name for entry in entries), beside)
    lost = {e.name: e.other_name for e in entries if not isinstance(found[e.name], Path)}
    uses = Counter(lost.values())
    lost = {name: other for name, other in lost.items() if other and uses[other] == 1}
    if lost:
        again = images.find_all([*found, *lost.values()], beside)
        found |= {name: again[other] for name, other in lost.items()}
    return found


def require_own(image: Path, name: str, file: Path, homes: set[Path]) -> None:
    """A bare name does not reach into a folder that has a label file of its own."""
    if not _is_bare(name):
        return
    home = next((folder for folder in image.parents if folder in homes), None)
    if home and home not in file.parents and file.parent not in home.parents:
        raise SlideboxError(f"there is no image '{name}' below {file.parent}")
