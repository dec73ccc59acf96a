"""
Scanner: objects at any angle
=============================

With `turn`, the scanner `turning` runs a model on turned views of the image. This model has seen
only upright signs. The thick side of each box is the object's top.
"""

import matplotlib.pyplot as plt
from plots import panels
from scenes import QUICK, new_scene, signs

import slidebox

detector = slidebox.fit(slidebox.load_spec(QUICK), signs(20, kinds=["ahead"]), "sign").detector
image = new_scene(kinds=["ahead"], tilt=180)
left, right = panels("Upright", "With turn=180")
left.imshow(detector.detect(image).draw(image))
right.imshow(detector.detect(image, turn=180).draw(image))
plt.show()
