from .frames import labelled_frames as labelled_frames
from .shapes import aspect_ratios as aspect_ratios
from .shapes import of_shape as of_shape
from .sources import recognise as recognise
