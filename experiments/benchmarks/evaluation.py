"""`slidebox.evaluate` from files to figures, on generated boxes, against pycocotools."""

import contextlib
import io
import json
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from timing import cell, header, race, row

import slidebox

COUNTS = 50, 500, 5000
OBJECTS, DETECTIONS = 7, 50


def write_files(folder, count):
    """COCO labels, and the same detections in COCO's form and in ours."""
    rng, images, objects, results, lines = np.random.default_rng(0), [], [], [], []
    Image.new("L", (640, 480)).save(blank := io.BytesIO(), "JPEG")
    for image in range(count):
        (folder / f"{image}.jpg").write_bytes(blank.getvalue())
        images.append({"id": image, "file_name": f"{image}.jpg", "width": 640, "height": 480})
        truth = np.hstack(
            [rng.uniform(0, 300, (OBJECTS, 2)), rng.uniform((30, 60), (70, 140), (OBJECTS, 2))]
        )
        found = truth[rng.integers(OBJECTS, size=DETECTIONS)] + rng.uniform(-9, 9, (DETECTIONS, 4))
        pairs = list(zip(found.round(2).tolist(), rng.random(DETECTIONS).tolist(), strict=True))
        where = {"image_id": image, "category_id": 1}
        for box in truth.round(2).tolist():
            extra = {"id": len(objects) + 1, "area": box[2] * box[3], "iscrowd": 0}
            objects.append({"bbox": box} | where | extra)
        results += [{"bbox": box, "score": score} | where for box, score in pairs]
        ours = [{"box": [x, y, x + w, y + h], "score": score} for (x, y, w, h), score in pairs]
        lines.append(json.dumps({"source": f"{image}.jpg", "detections": ours}))
    labels = {"images": images, "annotations": objects, "categories": [{"id": 1, "name": "thing"}]}
    files = [folder / name for name in ("labels.json", "results.json", "found.jsonl")]
    for file, text in zip(
        files, (json.dumps(labels), json.dumps(results), "\n".join(lines)), strict=True
    ):
        file.write_text(text)
    return files


def their_ap(labels, results):
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(labels)
        evaluation = COCOeval(truth, truth.loadRes(str(results)), "bbox")
        evaluation.evaluate(), evaluation.accumulate(), evaluation.summarize()
    return evaluation.stats[0]


def main():
    cells = {"coco": [], "voc": [], "miss-rate": []}
    for count in COUNTS:
        with tempfile.TemporaryDirectory() as folder:
            labels, results, found = write_files(Path(folder), count)
            for name, own in cells.items():
                sides = [partial(slidebox.evaluate, found, labels, protocols=[name])]
                sides += [partial(their_ap, labels, results)] * (name == "coco")
                own.append(cell(*race(*sides, seconds=0.5, least=1)))
    header("Protocol", *(f"{count:,} images" for count in COUNTS))
    for name, own in cells.items():
        row(f"`{name}`", *own)


if __name__ == "__main__":
    main()
