"""OpenCV's HOG detectors."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from attrs import frozen

from slidebox import (
    Array,
    Detector,
    LinearScorer,
    Pipeline,
    SlideboxError,
    Window,
    load_spec,
    parameter,
)
from slidebox.components import Converter, StagedDetector, log, read_bytes
from slidebox_plugins.converters.opencv_storage import read_storage, storage_bytes
from slidebox_plugins.descriptors.hog import Hog

DEFAULTS: dict[str, Sequence[float]] = {
    "winSize": [64, 128],
    "blockSize": [16, 16],
    "blockStride": [8, 8],
    "cellSize": [8, 8],
    "nbins": [9],
    "winSigma": [-1],
    "L2HysThreshold": [0.2],
    "gammaCorrection": [1],
    "signedGradient": [0],
}
PEOPLE = {(64, 128): (41, 100), (48, 96): (31, 75)}
"""The person inside the windows of the two detectors that OpenCV ships."""
FIXED = {
    "smoothing": 0,
    "gradient": "centred",
    "vote": "magnitude",
    "interpolate": True,
    "norm": "l2-hys",
    "colour": "rgb",
}
"""What OpenCV has no setting for."""


@frozen(kw_only=True)
class OpenCvHog(Converter):
    """The YAML or XML of `cv2.HOGDescriptor`, or a `.npy` of its weights followed by the bias.

    A `.npy` is taken to be for OpenCV's default 64x128 descriptor.
    """

    name = "opencv-hog"

    label: str | None = parameter(None, "What it detects; person for OpenCV's own windows.")

    def read(self, path: Path) -> Detector:
        is_array = path.suffix.lower() == ".npy"
        table = DEFAULTS | ({"SVMDetector": _read_array(path)} if is_array else read_storage(path))
        try:
            pipeline = _pipeline(table)
        except (SlideboxError, ValueError, ArithmeticError, IndexError) as error:
            raise SlideboxError(f"Cannot import {path}: {error}") from None
        hog, count = pipeline.descriptor, pipeline.feature_count
        values = np.array(table.get("SVMDetector", ()), np.float32)
        if len(values) not in (count, count + 1) or not np.isfinite(values).all():
            raise SlideboxError(
                f"{path} has {len(values)} values, but its descriptor needs {count} finite "
                "weights and a bias."
            )
        assert isinstance(hog, Hog)
        weights = np.empty(count, np.float32)
        weights[opencv_order(hog, pipeline.window)] = values[:count]
        return StagedDetector(
            pipeline=pipeline,
            scorer=LinearScorer(weights, float(values[count:].sum())),
            label=self.label or ("person" if pipeline.window.size in PEOPLE else "object"),
            threshold=float(np.nan_to_num(sum(table.get("hitThreshold", ())))),
        )

    def write(self, detector: StagedDetector, suffix: str) -> bytes:
        hog, window, scorer = (
            detector.pipeline.descriptor,
            detector.pipeline.window,
            detector.window_scorer,
        )
        if not isinstance(hog, Hog) or not isinstance(scorer, LinearScorer):
            raise SlideboxError("OpenCV can run only a hog descriptor with a linear classifier.")
        if detector.rescores:
            raise SlideboxError("OpenCV cannot run this model's stages.")
        if detector.stages:
            log.warning("OpenCV will not run this model's stages.")
        table = _settings(hog, window)
        threshold = detector.threshold
        threshold = detector.platt.score(threshold) if detector.platt else threshold
        values = np.append(scorer.weights[opencv_order(hog, window)], np.float32(scorer.bias))
        log.info("Give OpenCV hitThreshold=%.4f for this model's threshold.", threshold)
        if suffix.lower() == ".npy":
            if (hog, window.size) != (Hog(), (64, 128)):
                raise SlideboxError(
                    "A .npy would lose this model's HOG settings; use .yml or .xml."
                )
            np.save(file := io.BytesIO(), values)
            return file.getvalue()
        # OpenCV passes over the last two, and an import gets them back.
        table |= {
            "SVMDetector": values.tolist(),
            "hitThreshold": [threshold],
            "objectSize": window.object,
        }
        return storage_bytes(table, xml=suffix.lower() == ".xml")

    def wrote(self, path: Path) -> bool:
        return b"objectSize" in read_bytes(path)[-200:]


def opencv_order(hog: Hog, window: Window) -> Array:
    """`features[order]` is OpenCV's vector, which goes by columns where ours goes by rows."""
    columns, rows = hog.span(window)
    ours = np.arange(hog.length(window)).reshape(rows, columns, hog.block, hog.block, hog.bins)
    return ours.transpose(1, 0, 3, 2, 4).reshape(-1)


def _read_array(path: Path) -> list[float]:
    try:
        values = np.lib.format.open_memmap(path, mode="r")  # which trusts no size in the header
        return [float(value) for value in values.reshape(-1)[: 10**7]]
    except (OSError, ValueError, TypeError) as error:
        raise SlideboxError(f"Cannot read {path} as an array of numbers: {error}.") from None


def _pipeline(table: Mapping[str, Sequence[float]]) -> Pipeline:
    def side(key: str) -> int:
        if len(set(table[key])) != 1:
            raise ValueError(f"{key} must be square, not {table[key]}.")
        return int(table[key][0])

    size, block, sigma = tuple(map(int, table["winSize"])), side("blockSize"), table["winSigma"][0]
    if block % side("cellSize"):
        raise ValueError("blockSize must be a multiple of cellSize.")
    descriptor = {
        "name": "hog",
        "cell": side("cellSize"),
        "block": block // side("cellSize"),
        "block_stride": side("blockStride"),
        "bins": side("nbins"),
        "gaussian": sigma / block if sigma > 0 else 0.25,
        "clip": table["L2HysThreshold"][0],
        "gamma": "sqrt" if side("gammaCorrection") else "none",
        "signed": bool(side("signedGradient")),
    }
    inner = table.get("objectSize") or PEOPLE.get((size[0], size[1]), size)
    # OpenCV mirrors the image at its edge, and starts its windows on the blocks' grid.
    stride = side("blockStride")
    padding = [
        stride * max(0, int((outer - part) / 2 // stride))
        for outer, part in zip(size, inner, strict=True)
    ]
    scanner = {"name": "pyramid", "stride": stride, "padding": padding, "border": "reflect"}
    window = {"size": size, "object": inner}
    return load_spec({"window": window, "descriptor": descriptor, "scanner": scanner}).pipeline


def _settings(hog: Hog, window: Window) -> dict[str, Sequence[float]]:
    wrong = [
        f"{key} = {getattr(hog, key)}" for key, value in FIXED.items() if getattr(hog, key) != value
    ]
    if wrong or hog.gamma == "log":
        raise SlideboxError(f"OpenCV's HOG cannot do {', '.join(wrong) or 'gamma = log'}.")
    block = hog.cell * hog.block
    return {
        "winSize": window.size,
        "blockSize": [block] * 2,
        "blockStride": [hog.block_stride] * 2,
        "cellSize": [hog.cell] * 2,
        "nbins": [hog.bins],
        "derivAperture": [1],
        "winSigma": [hog.gaussian * block or 1e6],
        "histogramNormType": [0],
        "L2HysThreshold": [hog.clip],
        "gammaCorrection": [int(hog.gamma == "sqrt")],
        "nlevels": [64],
        "signedGradient": [int(hog.signed)],
    }
