"""data.yaml or a list of names: the classes, and where the set and its splits lie."""

import os
import re
from pathlib import Path, PureWindowsPath
from typing import Any

import yaml
from attrs import field, frozen

from slidebox import SlideboxError, read_text
from slidebox_plugins.formats.common.finding import above, label_files, start_of
from slidebox_plugins.formats.common.splits import USUAL_SPLITS, split_key

YAML = ".yaml", ".yml"
NAME_FILES = "classes.txt", "obj.names", "classes.names", "_darknet.labels", "*.names", "labels.txt"


@frozen
class Settings:
    names: dict[str, str] = field(factory=dict)
    table: dict[str, Any] = field(factory=dict)
    """All of data.yaml."""
    root: Path | None = None
    """The folder that data.yaml describes."""

    def places(self, split: str) -> list[Path]:
        """The folders and lists of images that are given for a split, and exist."""
        return _places(self.table, split, self.root) if self.root else []

    def folders(self) -> list[Path]:
        """Those that hold the splits' images and labels, and nothing of a set beside this one."""
        if not self.root:
            return []
        places = [place for split in USUAL_SPLITS for place in self.places(split)]
        found = {_set_folder(place, self.root) for place in places} or {self.root}
        return sorted(folder for folder in found if not found & set(folder.parents))


def describes_set(file: Path) -> bool:
    pattern = r"(^|[\r\n{,])[ \t]*[\"']?names[\"']?\s*:"
    return file.suffix.lower() in YAML and bool(re.search(pattern, start_of(file)))


def read_settings(file: Path) -> Settings:
    try:
        # As text, or a class called "no" would become False.
        table = yaml.load(read_text(file), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise SlideboxError(f"{file} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(table, dict) or not isinstance(table.get("names"), list | dict):
        raise SlideboxError(f"{file} must list the classes under `names`.")
    return Settings(_numbered(table["names"]), table, _root(file, table))


def settings_near(path: Path) -> Settings:
    """From the nearest data.yaml or list of names: in the folder, below it or just above it."""
    folder = path if path.is_dir() else path.parent
    below = [other for other in sorted(folder.iterdir()) if other.is_dir()]
    for places in ([folder], below, [above(folder)], [above(above(folder))]):
        files = [f for place in places for f in sorted(place.glob("*.y*ml")) if describes_set(f)]
        found = {file: read_settings(file) for file in files}
        if folder not in places and places is not below:  # it may be for a set beside this one
            found = {file: own for file, own in found.items() if _covers(own, folder)}
        for pattern in NAME_FILES if not found else ():
            if files := [file for place in places for file in sorted(place.glob(pattern))]:
                found = {f: Settings(_numbered(read_text(f).strip().splitlines())) for f in files}
                break
        if found:
            (first, settings), *others = found.items()
            for other, its in others:
                if its.names != settings.names:
                    raise SlideboxError(
                        f"The classes of {path} could be those of {first} or {other}. "
                        "Give the data.yaml or the folder of one set."
                    )
            alike = all(its.root == settings.root for _, its in others)
            return settings if alike else Settings(settings.names, settings.table)
    return Settings()


def _numbered(names: list[Any] | dict[str, Any]) -> dict[str, str]:
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    return {str(key): name.strip() for key, name in pairs if isinstance(name, str)}


def _covers(settings: Settings, folder: Path) -> bool:
    ours = folder.resolve()
    theirs = [other.resolve() for other in settings.folders()]
    return any(ours.is_relative_to(other) or other.is_relative_to(ours) for other in theirs)


def _root(file: Path, table: dict[str, Any]) -> Path | None:
    """Ultralytics takes `path` from the working folder or from its `datasets` folder.

    Neither is known here, so it is looked for from the YAML file first.
    """
    home, stated = file.parent, table.get("path")
    if not stated or not isinstance(stated, str):
        return home
    stated = stated.replace("\\", "/")
    bases = home, home / "datasets", above(home), above(home) / "datasets", Path()
    options = [*(Path(os.path.normpath(base / stated)) for base in bases), *_tails(stated, home)]
    options = list(filter(os.path.isdir, options))
    for option in (*options, home):  # the last is for a set that was moved with its YAML file
        if any(_places(table, split, option) for split in USUAL_SPLITS):
            return option
    if options:
        return options[0]
    return home if (home / "labels").is_dir() or any(home.glob("*.txt")) else None


def _tails(entry: str, root: Path) -> list[Path]:
    """It may have been written on another machine. The longest come first."""
    parts = [part for part in PureWindowsPath(entry).parts if part.strip("./\\")]
    return [root.joinpath(*parts[start:]) for start in range(len(parts))]


def _places(table: dict[str, Any], split: str, root: Path) -> list[Path]:
    values = [value for key, value in table.items() if split_key(key) == split_key(split)]
    places = []
    for entry in (each for v in values for each in (v if isinstance(v, list) else [v])):
        if entry and isinstance(entry, str):
            # Roboflow writes ../train for train. A last `images` alone would be every split's.
            tails = _tails(entry, root)
            shorter = [tail for tail in tails[1:] if tail != root / "images"]
            written = Path(os.path.normpath(root / entry.replace("\\", "/")))
            places += [*filter(os.path.exists, [*tails[:1], written, *shorter])][:1]
    return places


def _set_folder(place: Path, root: Path) -> Path:
    """`cats`, for `cats/images/train` or `cats/train/images`."""
    if place.is_file():
        return root
    inside = place.is_relative_to(root)
    start = len(root.parts) if inside else max(len(place.parts) - 2, 0)
    for index, word in enumerate(place.parts[start:], start):
        if word.lower() == "images" or split_key(word) in USUAL_SPLITS:
            # Outside the root, what lies beside a split need not be of this set.
            return Path(*place.parts[: index + (not inside and word.lower() != "images")])
    return place if label_files(place, ".txt") else above(place)
