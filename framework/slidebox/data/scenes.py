"""Opening samples for a pipeline."""

from collections.abc import Sequence

from slidebox.core.pipeline import Pipeline
from slidebox.data.sample import Sample
from slidebox.support.errors import SlideboxError
from slidebox.support.parallel import ordered_map
from slidebox.support.progress import track


def check_images(samples: Sequence[Sample], pipeline: Pipeline, jobs: int | None) -> None:
    """Name every unreadable image at once, before any work that it could undo."""

    def fault(sample: Sample) -> str | None:
        try:
            pipeline.open(sample.image)
        except SlideboxError as error:
            return str(error)
        return None

    checked = track(ordered_map(fault, samples, jobs), "Checking images", len(samples))
    if faults := [message for message in checked if message]:
        raise SlideboxError("\n  ".join(["Mend or remove these images:", *faults]))
