from .filters import RUN as RUN
from .filters import SPAN as SPAN
from .filters import filter_planes as filter_planes
from .filters import round_up as round_up
from .filters import scratch as scratch
from .filters import weighted_sum as weighted_sum
from .filters import weighted_sums as weighted_sums
from .lanes import Lanes as Lanes
