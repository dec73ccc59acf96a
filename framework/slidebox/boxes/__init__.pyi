from .aligned import centres as centres
from .aligned import share_inside as share_inside
from .aligned import sizes as sizes
from .aligned import volumes as volumes
from .geometry import UPRIGHT as UPRIGHT
from .geometry import Cuboids as Cuboids
from .geometry import Geometry as Geometry
from .geometry import Upright as Upright
