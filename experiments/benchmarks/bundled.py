"""The bundled models against OpenCV's detectors, on one thread. Decoding is not timed."""

from pathlib import Path

import cv2
import numpy as np
from timing import data_folder, header, race, row

import slidebox


def per_image(task, images, ours, theirs):
    sides = [lambda side=side: [side(image) for image in images] for side in (ours, theirs)]
    row(task, *(seconds / len(images) for seconds in race(*sides, least=2)))


def main():
    data = Path(data_folder())
    cv2.setNumThreads(1)
    header("OpenCV")

    person, hog = slidebox.load("person"), cv2.HOGDescriptor()
    hog.setSVMDetector(hog.getDefaultPeopleDetector())
    paths = slidebox.list_images(data / "INRIAPerson/Test/pos")[::6]
    per_image(
        "`person`, INRIA test photos at 640x480, against HOG at stride 8, step 1.05, padding 8",
        [
            cv2.resize(slidebox.read_image(path), (640, 480), interpolation=cv2.INTER_AREA)
            for path in paths
        ],
        lambda image: person.detect(image, threads=1),
        lambda image: hog.detectMultiScale(image, winStride=(8, 8), padding=(8, 8), scale=1.05),
    )

    face = slidebox.load("face")
    haar = cv2.CascadeClassifier(f"{cv2.data.haarcascades}haarcascade_frontalface_alt2.xml")
    paths = slidebox.list_images(data / "faces/test_scenes/test_jpg")
    per_image(
        "`face`, the CMU+MIT images, against Haar `alt2` at step 1.1",
        [np.array(cv2.imread(path, cv2.IMREAD_GRAYSCALE)) for path in paths],
        lambda image: face.detect(image, threads=1),
        lambda image: haar.detectMultiScale(image, scaleFactor=1.1),
    )


if __name__ == "__main__":
    main()
