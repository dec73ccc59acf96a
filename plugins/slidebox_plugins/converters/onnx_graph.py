"""Export to ONNX."""

from pathlib import Path

from attrs import frozen

from slidebox import Detector, SlideboxError, parameter
from slidebox.components import Converter, StagedDetector, onnx_bytes

STAMP = b"\x12\x08slidebox"
"""The producer's name, which protobuf puts right after the two bytes of the format's version."""


@frozen(kw_only=True)
class Onnx(Converter):
    """A whole detector as one graph of standard operators, from pixels to suppressed boxes."""

    name = "onnx"

    size: tuple[int, int] | None = parameter(
        None, "The width and height of the images that it takes.", at_least=1, at_most=8192
    )

    def read(self, path: Path) -> Detector:
        raise SlideboxError("An ONNX file is not imported. The descriptor `network` can use one.")

    def write(self, detector: StagedDetector, suffix: str) -> bytes:
        return self.export(detector, suffix)

    def export(self, detector: Detector, suffix: str) -> bytes:
        if not self.size:
            raise SlideboxError("A graph takes images of one size. Give --size WIDTH HEIGHT.")
        return onnx_bytes(detector, self.size)

    def wrote(self, path: Path) -> bool:
        with path.open("rb") as file:
            return file.read(2 + len(STAMP)).endswith(STAMP)
