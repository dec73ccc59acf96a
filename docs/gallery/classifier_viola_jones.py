"""
Classifier: an OpenCV cascade
=============================

An imported cascade is the classifier `viola-jones` behind the scanner `opencv-pyramid`, which
looks at the same windows as OpenCV. This one, of LBP features, comes with scikit-image.
"""

from plots import show_suppression
from skimage import data

import slidebox

detector = slidebox.import_model("opencv-cascade", data.lbp_frontal_face_cascade_filename())
image = data.astronaut()
windows, _ = detector.scan(image, threshold=0)
found = detector.detect(image)  # a score is the number of windows in a group
show_suppression(image, windows, found.boxes, found.scores)
