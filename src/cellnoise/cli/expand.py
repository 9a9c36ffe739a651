"""Turn a dataclass of options into Typer options, so that commands share them."""

import dataclasses
import functools
import inspect
import typing
from collections.abc import Callable
from typing import Annotated, Any

import typer

_PLAIN = {kind for base in (bool, int, float, str) for kind in (base, base | None)}


def with_options(
    **groups: tuple[type, str],
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Replace each named argument of a command by the fields of a dataclass, under a heading.

    The command receives a dict of the fields whose values differ from their defaults.
    """

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def expanded(**arguments: Any) -> None:
            given = {
                name: {
                    field.name: value
                    for field in dataclasses.fields(kind)
                    if (value := arguments.pop(field.name)) != field.default
                }
                for name, (kind, _) in groups.items()
            }
            command(**arguments, **given)

        parameters = [
            parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
            for parameter in inspect.signature(command).parameters.values()
            if parameter.name not in groups
        ]
        for kind, heading in groups.values():
            parameters += [_parameter(field, heading) for field in dataclasses.fields(kind)]
        typing.cast(Any, expanded).__signature__ = inspect.Signature(parameters)
        expanded.__annotations__ = {p.name: p.annotation for p in parameters}
        return expanded

    return decorate


def _parameter(field: dataclasses.Field[Any], heading: str) -> inspect.Parameter:
    kind = field.type if field.type in _PLAIN else str | None
    flag = "--" + field.name.replace("_", "-")
    spelling = f"{flag}/--no-{flag[2:]}" if kind in (bool, bool | None) else flag
    option = typer.Option(spelling, rich_help_panel=heading, **field.metadata)
    return inspect.Parameter(
        field.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=field.default,
        annotation=Annotated[kind, option],
    )
