"""OpenCV's `CascadeClassifier` and `HOGDescriptor`, for programs that were written for them.

Names, arguments, BGR input and return values are OpenCV's. OpenCV itself is not needed.
"""

from slidebox.opencv.cascade import CascadeClassifier as CascadeClassifier
from slidebox.opencv.hog import HOGDescriptor as HOGDescriptor
