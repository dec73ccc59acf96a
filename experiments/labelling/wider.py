"""Makes the folder `wider-labelled`, which face.toml and person.toml train on.

    python experiments/labelling/wider.py DATA PHOTOS [face|person]

PHOTOS is WIDER's full-size `WIDER_val/images`. DATA holds `wider-face` and `peers`; see
docs/data.md. It needs the extra `dev`. YuNet finds the faces of the photos that `wider-face` leaves
out, in about 5 minutes of one core. DETR finds the people, with the extra `torch`, in 17 minutes
with bfloat16 and about an hour without.
"""

import json
import os
import sys
from functools import cache
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import slidebox
from slidebox.boxes import centres, share_inside, sizes, volumes

WIDTH, TEACHER_AREA = 640, 640 * 448
LEAST_FACE, LEAST_PERSON = 20, 48
FACE_SIDE, FACE_DROP = 1.28, 0.045
"""From WIDER's box to the square that `face` gives, in roots of the box's area."""


@cache
def detr():
    from detr import Detr

    return Detr()


def teacher_people(photos, names, file):
    """DETR's boxes and scores by name. They are kept in `file`, so that a run can be resumed."""
    file.touch()
    found = {row["source"]: row for row in map(json.loads, file.read_text().splitlines())}
    with file.open("a") as out:
        for name in (name for name in names if name not in found):
            boxes, scores = detr().people(Image.open(photos / name).convert("RGB"), TEACHER_AREA)
            boxes, scores = (
                boxes[scores > 0.2].round(1),
                scores[scores > 0.2].astype(float).round(3),
            )
            found[name] = {"source": name, "boxes": boxes.tolist(), "scores": scores.tolist()}
            print(json.dumps(found[name]), file=out, flush=True)
    return found


def teacher_faces(yunet, image):
    yunet.setInputSize(image.size)
    rows = yunet.detect(np.ascontiguousarray(np.asarray(image)[..., ::-1]))[1]
    rows = np.empty((0, 15)) if rows is None else rows.astype(float)
    return np.hstack([rows[:, :2], rows[:, :2] + rows[:, 2:4]]), rows[:, -1]


def squares(faces, unsure):
    """The boxes as `face` frames them, and which are difficult."""
    roots = np.sqrt(volumes(faces))[:, None]
    boxes = slidebox.boxes_around(
        centres(faces) + roots * (0, FACE_DROP), roots * (FACE_SIDE, FACE_SIDE)
    )
    return boxes, unsure | (sizes(boxes)[:, 1] < LEAST_FACE)


def wider_faces(folder):
    """WIDER's own labels by name. Invalid, much blurred and mostly hidden faces are difficult."""
    words = iter((folder / "wider_face_split/wider_face_val_bbx_gt.txt").read_text().split())
    entries = {}
    for name in words:
        rows = np.array(list(islice(words, 10 * int(next(words)))), float).reshape(-1, 10)
        rows = rows[(rows[:, 2:4] > 0).all(axis=1)]
        blur, _, _, invalid, occlusion, _ = rows[:, 4:].T
        boxes = np.hstack([rows[:, :2], rows[:, :2] + rows[:, 2:4]])
        unsure = (invalid == 1) | (blur == 2) | (occlusion == 2)
        entries[name] = folder / "WIDER_val/images" / name, *squares(boxes, unsure)
    return entries


def upright_people(boxes, scores, faces, size):
    """The boxes, and which are difficult: all but sure ones of whole people who stand.

    DETR boxes what is visible, be it only a head. A whole person is about 7 to 12 of their own
    faces tall. Without a face, the box must be slim, and not mostly behind another person's.
    """
    order = np.argsort(-scores, kind="stable")
    boxes, scores = boxes[order], scores[order]
    distinct = np.triu(slidebox.iou(boxes, boxes) > 0.6, 1).sum(axis=0) == 0
    boxes, scores = boxes[distinct], scores[distinct]
    widths, heights = sizes(boxes).T
    in_front = (boxes[:, 3] > boxes[:, 3:]) & (scores > 0.7)
    hidden = (share_inside(boxes, boxes) * in_front).sum(axis=1)
    whole = (heights > 2.2 * widths) & (boxes[:, 3] < 0.985 * size[1]) & (boxes[:, 1] > 2)
    whole &= hidden < 0.35
    for index, box in enumerate(boxes):
        top = np.array([[*box[:3], box[1] + 0.4 * heights[index]]])
        own = faces[share_inside(faces, top)[:, 0] > 0.7]
        if len(own):
            face = own[np.abs(centres(own)[:, 0] - centres(top)[0, 0]).argmin()]
            tall = 6.8 < heights[index] / (face[3] - face[1]) < 13 and hidden[index] < 0.7
            whole[index] = tall and heights[index] > 1.6 * widths[index]
    whole &= (scores > 0.93) & (heights >= LEAST_PERSON) & (heights < 4.8 * widths)
    whole &= (boxes[:, 0] > 3) & (boxes[:, 2] < size[0] - 3)
    slim = slidebox.boxes_around(centres(boxes), heights[:, None] * (0.41, 1))
    return np.where(whole[:, None], slim, boxes), ~whole


def write_coco(file, label, entries):
    """Each entry is an image's path, its boxes, and which of them are difficult."""
    images, annotations = [], []
    for number, (path, boxes, difficult) in enumerate(entries):
        images.append({"id": number, "file_name": os.path.relpath(path, file.parent)})
        table = np.hstack([boxes[:, :2], sizes(boxes)]).round(1).tolist()
        for box, hard in zip(table, difficult.tolist(), strict=True):
            annotations.append(
                {"image_id": number, "category_id": 1, "bbox": box, "difficult": int(hard)}
            )
    categories = [{"id": 1, "name": label}]
    file.write_text(
        json.dumps({"images": images, "annotations": annotations, "categories": categories})
    )
    print(f"{file}: {len(images)} photos, {sum(not a['difficult'] for a in annotations)} boxes")


def face_entries(data, photos, names, yunet):
    """WIDER's own labels where `wider-face` has the photo, and otherwise YuNet's, at full size."""
    given = wider_faces(data / "wider-face")
    for name in names:
        if name in given:
            yield given[name]
        else:
            found, scores = teacher_faces(yunet, Image.open(photos / name).convert("RGB"))
            yield photos / name, *squares(found, scores < 0.75)


def person_entries(data, photos, names, yunet):
    """In smaller copies of the photos, which are quicker to mine."""
    (out := data / "wider-labelled/images").mkdir(exist_ok=True)
    by_detr = teacher_people(photos, names, out.parent / "detr.jsonl")
    for name in names:
        image, path = Image.open(photos / name).convert("RGB"), out / Path(name).name
        full_width = image.width
        image.thumbnail((WIDTH, WIDTH))
        image.save(path, quality=90)
        found, scores = teacher_faces(yunet, image)
        boxes = np.reshape(by_detr[name]["boxes"], (-1, 4)) * image.width / full_width
        merits = np.array(by_detr[name]["scores"])
        yield path, *upright_people(boxes, merits, found[scores > 0.6], image.size)


SETS = {"face": ("faces.json", face_entries), "person": ("people.json", person_entries)}


def main(data, photos, labels):
    (out := data / "wider-labelled").mkdir(exist_ok=True)
    names = sorted(path.relative_to(photos).as_posix() for path in photos.rglob("*.jpg"))
    yunet = cv2.FaceDetectorYN.create(str(data / "peers/yunet_n_640_640.onnx"), "", (64, 64), 0.3)
    for label in labels or SETS:
        file, entries = SETS[label]
        write_coco(out / file, label, list(entries(data, photos, names, yunet)))


if __name__ == "__main__":
    cv2.setNumThreads(1)
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
