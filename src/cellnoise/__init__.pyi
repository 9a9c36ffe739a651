from .data.reading import read as read
from .errors import InputError as InputError
