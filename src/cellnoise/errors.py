"""The error that users can mend, and the wording shared by its messages."""

import difflib
import importlib
import shlex
import sys
from collections.abc import Iterable
from types import ModuleType


class InputError(ValueError):
    """Unusable input or options. The command line prints the message and exits with status 2."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """An error for a name that is not among the known ones, with its near matches."""
    by_lower_case = {choice.lower(): choice for choice in known}
    near = difflib.get_close_matches(str(name).lower(), by_lower_case, n=3)
    if near:
        hint = "Did you mean " + " or ".join(repr(by_lower_case[match]) for match in near) + "?"
    else:
        choices = list(by_lower_case.values())
        hint = "There are: " + ", ".join(choices[:16]) + (", …" if len(choices) > 16 else ".")
    return InputError(f"Unknown {kind} {name!r}. {hint}")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to add it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        # pip finds cellnoise installed, however that was done, and adds only what the extra names.
        command = shlex.join([sys.executable, "-m", "pip", "install", f"cellnoise[{extra}]"])
        raise InputError(f"This needs {module}. To add it, run: {command}") from error
