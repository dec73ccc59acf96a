"""Where labelled images come from, as a spec says it."""

from attrs import frozen

from slidebox.core.component import parameter
from slidebox.data.format import DataFormat


@frozen
class Source:
    """One file or folder of labelled images."""

    path: str = parameter(".", "The label file or folder, relative to the data folder.")
    format: DataFormat | None = parameter(None, "Recognised from the path if left out.")
    split: str | None = parameter(None, "One of the data set's own splits.")
    without: str | None = parameter(None, "A split whose images are left out.")
    background: bool = parameter(
        True, "Take negatives from around the boxes. Turn off if some objects are unlabelled."
    )
