"""Typer checks every value with pydantic, whose import takes longer than most commands. Plain values need no check."""

from typing import Any

from typer._coercion import build_runtime_param
from typer.core import TyperCommand, TyperGroup


class _PlainFirst:
    """Passes text and whole numbers, and leaves everything else, errors included, to Typer."""

    def coerce(self, value: Any, param: Any, ctx: Any) -> Any:
        described = param.type_descriptor
        if value is None or (described.annotation is str and isinstance(value, str)):
            return value
        if described.is_variadic and described.item_type is str and isinstance(value, tuple | list):
            return list(value)
        if described.annotation is int and not described.is_ranged and str(value).isdecimal() and len(str(value)) < 20:
            return int(value)
        return build_runtime_param(described).coerce(value, param=param, ctx=ctx)


def _spare(params: list[Any]) -> None:
    for param in params:
        param._runtime_param = _PlainFirst()


class QuickCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _spare(self.get_params(ctx))
        return super().parse_args(ctx, args)


class QuickGroup(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _spare(self.get_params(ctx))
        return super().parse_args(ctx, args)
