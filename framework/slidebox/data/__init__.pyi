from .frames import labelled_frames as labelled_frames
from .one_shape import OneShape as OneShape
from .shapes import aspect_ratios as aspect_ratios
from .sources import recognise as recognise
