from .augment import training_image as training_image
from .loop import bootstrap as bootstrap
from .negatives import is_background as is_background
from .negatives import minable as minable
from .straighten import straightened as straightened
