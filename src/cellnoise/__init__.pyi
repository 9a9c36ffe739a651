from .data.reading import read as read
from .errors import InputError as InputError
from .model.counts import count_distribution as count_distribution
from .model.moments import moments as moments
from .model.parameters import Parameters as Parameters
from .simulation.cells import simulate as simulate
