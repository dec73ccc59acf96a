"""The time and peak memory of `slidebox detect` as images grow, and as there are more of them."""

import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from timing import SLIDEBOX, header, photo, row, shown

# Through a small process, since a child's peak starts from its parent's.
WATCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measure(model, title, path, jobs):
    words = [sys.executable, "-c", WATCHER, *SLIDEBOX, "detect", model, path, "--jobs", str(jobs)]
    seconds, kilobytes = map(float, subprocess.check_output(words).split())
    row(f"`{model}`, {title}", str(jobs), shown(seconds), f"{kilobytes / 1024:.0f} MB")


def main(folder):
    header("Input", "Jobs", "Time", "Peak memory")
    for width, height in ((2740, 1826), (8660, 5774)):
        Image.fromarray(photo(width, height)).save(file := folder / f"{width}.jpg")
        for model in ("person-classical", "face-classical"):
            measure(model, f"{width * height / 1e6:.0f} megapixels", file, 2)
    Image.fromarray(photo(640, 480)).save(one := folder / "one.jpg")
    for count, all_jobs in ((1000, [2]), (10_000, [2, 1])):
        (images := folder / str(count)).mkdir()
        for index in range(count):
            (images / f"{index}.jpg").hardlink_to(one)
        for jobs in all_jobs:
            measure("person-classical", f"{count:,} JPEGs of 640x480", images, jobs)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
