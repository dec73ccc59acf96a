"""What decides a run's results: its filled spec, its data, and its packages' versions and code."""

import json
import pickle
from collections.abc import Callable, Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from slidebox.core.component import components_in
from slidebox.core.sample import Sample
from slidebox.registry import installed
from slidebox.runs import RunData
from slidebox.specs.spec import Spec
from slidebox.support.errors import SlideboxError
from slidebox.support.outputs import digest, file_digest
from slidebox.support.parallel import ordered_map
from slidebox.support.progress import track
from slidebox.sweeps.code import code_digest
from slidebox.tables import unstructure

LIBRARIES = (
    "imagecodecs",
    "numba",
    "numpy",
    "onnxruntime",
    "pillow",
    "scikit-image",
    "scikit-learn",
    "scipy",
    "tifffile",
)
_version = cache(version)


def run_key(spec: Spec, data: str, packages: Mapping[str, str]) -> str:
    # The order of keys is kept, since ties in a search go to the values listed first.
    named = [Path(name) for component in components_in(spec) for name in component.files()]
    files = [_content(path) for path in named if path.is_file()]  # the rest are bundled
    return digest(json.dumps([unstructure(spec), data, packages, files], default=str).encode())[:16]


def package_versions(spec: Spec, code: Callable[[str], str] = code_digest) -> dict[str, str]:
    """Those of slidebox and of plugins end in a digest of their code, as in 1.0+code.5f3a."""
    versions = {name: _version(name) for name in LIBRARIES}
    editable = {"slidebox": _version("slidebox")}
    for component in components_in(spec):
        entry = installed().entry(component.kind, component.name)
        if not entry.version:
            raise SlideboxError(
                f"The {component.kind} '{component.name}' is registered in this process only, "
                "and each run of a sweep has its own. Install it as a plugin: "
                "`slidebox new-plugin` starts one."
            )
        editable[entry.package] = entry.version
    return versions | {name: f"{number}+code.{code(name)}" for name, number in editable.items()}


def require_versions(spec: Spec, wanted: Mapping[str, str]) -> None:
    """Refuse to do a run with other code than its key stands for."""
    for name, ours in package_versions(spec).items():
        if ours == (theirs := wanted.get(name, "none")):
            continue
        if ours.partition("+code.")[0] == theirs.partition("+code.")[0]:
            raise SlideboxError(
                f"The code of {name} differs from what the sweep started with. "
                "Make it the same everywhere, and run the sweep again."
            )
        raise SlideboxError(f"{name} is {ours} here, but {theirs} where the sweep started.")


def fingerprint(images: RunData, jobs: int | None) -> str:
    """Of the labels and the pixels, so that it is the same wherever and whenever they are put."""
    samples = [*images.training, *images.test]
    groups = {group: number for number, group in enumerate(dict.fromkeys(s.group for s in samples))}
    of_file = cache(_content)  # many samples can share a file, such as a video

    def of(value: Any) -> str:
        if isinstance(value, Path):
            return of_file(value)
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return of((value.dtype.str, value.shape, digest(value.tobytes())))
        if isinstance(value, Sample):  # a group's name may be a path, which is no content
            image = Path(value.image) if isinstance(value.image, str) else value.image
            value = attrs.evolve(value, image=image, group=groups.get(value.group))
        if attrs.has(type(value)):
            return of(attrs.astuple(value, recurse=False))
        if isinstance(value, Mapping):
            return of(list(value.items()))
        if isinstance(value, tuple | list):
            return digest("".join(map(of, value)).encode())
        return digest(pickle.dumps(value, protocol=5))

    marks = track(ordered_map(of, samples, jobs), "Reading the data", len(samples))
    return of((images.label, len(images.training), "".join(marks)))


def _content(path: Path) -> str:
    try:
        return file_digest(path)
    except OSError as error:
        raise SlideboxError(f"Cannot read {path}: {error.strerror}.") from None
