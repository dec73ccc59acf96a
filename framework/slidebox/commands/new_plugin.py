"""`slidebox new-plugin`: a package to start from."""

import os
import re
import unicodedata
from importlib.util import find_spec
from pathlib import Path

from slidebox.registry import installed
from slidebox.scaffold.package import KINDS, module_of, package_files
from slidebox.support.errors import SlideboxError, suggest
from slidebox.support.outputs import write_whole

NAME = re.compile(r"(?=.{1,40}\Z)[a-z][a-z0-9]*(-[a-z0-9]+)*")


def new_plugin(folder: str | os.PathLike[str], kind: str, name: str | None = None) -> list[Path]:
    """Write an installable package with one working component and its tests.

    Parameters
    ----------
    folder
        Where it goes. No file is replaced.
    kind
        Such as "descriptor" or "stage".
    name
        The component's name in specs; the folder's by default.

    Returns
    -------
    list of Path
        The files that were written.

    Examples
    --------
    >>> slidebox.new_plugin("by-colour", "stage")[0].name
    'pyproject.toml'
    """
    if kind not in KINDS:
        raise SlideboxError(f"There is no scaffold for a '{kind}'. {suggest(kind, KINDS)}")
    name = _name_from(Path(folder)) if name is None else name
    if not NAME.fullmatch(name):
        raise SlideboxError(
            f"{name!r} cannot name a component. Give --name up to 40 lower-case letters, digits "
            "and hyphens, starting with a letter."
        )
    files = {Path(folder, path): text.encode() for path, text in package_files(kind, name).items()}
    if existing := [path for path in files if os.path.lexists(path)]:
        raise SlideboxError(f"{existing[0]} already exists. Choose a new folder.")
    taken = {(entry.component.kind, entry.component.name) for entry in installed().entries()}
    if (kind, name) in taken or find_spec(module_of(name)):
        raise SlideboxError(f"An installed package has the name '{name}'. Give another --name.")
    write_whole(files)
    return list(files)


def _name_from(folder: Path) -> str:
    plain = unicodedata.normalize("NFKD", folder.resolve().name).encode("ascii", "ignore").decode()
    return "-".join(re.findall("[a-z0-9]+", plain.lower())).removeprefix("slidebox-")
