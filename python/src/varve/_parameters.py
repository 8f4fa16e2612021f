"""Python's values as the program takes parameters: each an exact text, and a SQL type."""

import datetime as dt
import numbers
from decimal import Decimal
from uuid import UUID

from varve._program import Error

_MOST_DIGITS = 38


def _unfit(what: str, hint: str = "give it as a string, and cast it in the SQL") -> Error:
    return Error("bad-parameter", f"{what} cannot be a parameter", hint)


def _decimal(value: Decimal) -> tuple[str, str]:
    text = format(value, "f")
    whole, _, fraction = text.lstrip("-").partition(".")
    if not value.is_finite() or len(whole.lstrip("0")) + len(fraction) > _MOST_DIGITS:
        raise _unfit(f"a Decimal that is not a number of at most {_MOST_DIGITS} digits")
    return text, f"DECIMAL({max(len(whole.lstrip('0')) + len(fraction), 1)},{len(fraction)})"


def _list(values: list[object] | tuple[object, ...]) -> tuple[str, str]:
    if any(isinstance(value, list | tuple) for value in values):
        raise _unfit("a list of lists")
    items = [_spelled(value) for value in values]
    kinds = {kind or "VARCHAR" for text, kind in items if text is not None} or {"VARCHAR"}
    if all(kind.startswith("DECIMAL") for kind in kinds):
        scale = max(int(kind[:-1].split(",")[1]) for kind in kinds)
        kinds = {f"DECIMAL({_MOST_DIGITS},{scale})"}
    if len(kinds) > 1:
        raise _unfit("a list of values of several types", "give them one type")
    quoted = [
        "NULL" if text is None else "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
        for text, _ in items
    ]
    return f"[{', '.join(quoted)}]", f"{kinds.pop()}[]"


def _spelled(value: object) -> tuple[str | None, str]:
    """A string gets no type, so that it can stand for a date or a number as a literal can."""
    kind = f"{type(value).__module__.partition('.')[0]}.{type(value).__name__}"
    match value:
        case _ if value is None or kind in ("pandas.NaTType", "pandas.NAType"):
            return None, ""
        case _ if kind in ("numpy.bool", "numpy.bool_"):
            return _spelled(bool(value))
        case _ if getattr(value, "nanosecond", 0) or getattr(value, "nanoseconds", 0):
            raise _unfit("a time with nanoseconds", 'round it with .floor("us")')
        case str():
            return value, ""
        case bool():
            return str(value), "BOOLEAN"
        case numbers.Integral():
            return str(int(value)), "BIGINT" if -(2**63) <= int(value) < 2**63 else "HUGEINT"
        case Decimal():
            return _decimal(value)
        case numbers.Real():
            return repr(float(value)), "DOUBLE"
        case dt.datetime():
            return value.isoformat(), "TIMESTAMP" if value.utcoffset() is None else "TIMESTAMPTZ"
        case dt.date():
            return value.isoformat(), "DATE"
        case dt.time():
            return value.isoformat(), "TIME" if value.utcoffset() is None else "TIMETZ"
        case dt.timedelta():
            microseconds = value.seconds * 10**6 + value.microseconds
            return f"{value.days} days {microseconds} microseconds", "INTERVAL"
        case bytes():
            return "".join(f"\\x{byte:02x}" for byte in value), "BLOB"
        case UUID():
            return str(value), "UUID"
        case list() | tuple():
            return _list(value)
    raise _unfit(f"a {kind.removeprefix('builtins.')}")


def parameter(value: object) -> dict[str, str | None]:
    """Returns one item of the file that `varve sql --parameters` reads."""
    text, kind = _spelled(value)
    return {"text": text, "type": kind}
