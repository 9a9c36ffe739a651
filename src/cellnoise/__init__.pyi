from .data.reading import read as read
from .errors import InputError as InputError
from .model.parameters import Parameters as Parameters
from .simulation.cells import simulate as simulate
