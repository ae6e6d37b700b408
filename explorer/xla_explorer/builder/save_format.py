"""A history as JSON values, and back. This is format 1, which must stay readable for ever."""

from __future__ import annotations

import base64
from typing import Any, TypeVar

import numpy as np

from ..errors import Code, ExplorerError
from ..hlo import Module, Shape
from ..hlo.parser import parse_module
from ..hlo.stack_frames import SourceLine
from .annotations import attributed_to
from .computation import UserComputation
from .constants import Value
from .history import History, map_callees
from .ops import OPS
from .requests import PinnedCallee, Record
from .shape_kinds import as_shape

T = TypeVar("T")


def encode(history: History) -> dict[str, Any]:
    index_of = {each: index for index, each in enumerate(history.computations)}
    module_index_of = {each: index for index, each in enumerate(history.modules)}

    def callee(pinned: PinnedCallee) -> dict[str, int]:
        if isinstance(pinned, Module):
            return {"module": module_index_of[pinned]}
        return {"computation": index_of[pinned.computation], "version": pinned.version}

    def request(computation: UserComputation, number: int, record: Record) -> dict[str, Any]:
        attributes = {
            name: record.op.attributes[name].kind.to_plain(value)
            for name, value in record.attributes.items()
        } | map_callees(record, callee)
        if record.op.name == "constant":
            attributes["value"] = _encode_value(attributes["value"])
        source = record.source
        return {
            "computation": index_of[computation],
            "handle": number,
            "op": record.op.name,
            "operands": record.operands,
            "attributes": attributes,
            "shape": str(record.shape),
            "source": source and [source.file, source.line, source.function],
        }

    return {
        "entry": index_of[history.entry],
        "computations": [
            {"name": each.name, "return_value": history.return_values.get(each)}
            for each in history.computations
        ],
        "modules": [each.to_text() for each in history.modules],
        "requests": [request(*step) for step in history.steps],
    }


def _encode_value(value: Value) -> Any:
    if isinstance(value, tuple):
        return [_encode_value(each) for each in value]
    return base64.b64encode(value.tobytes()).decode("ascii")


def decode(content: dict[str, Any], service: Any) -> UserComputation:
    """Raises DataLoss for content that makes no sense, and Unimplemented for an unknown op."""
    place = "its list of computations"
    try:
        listed = _typed(content["computations"], list)
        computations = [UserComputation(each["name"], service=service) for each in listed]
        place = "its list of modules"
        modules = [parse_module(_typed(text, str)) for text in _typed(content["modules"], list)]
        for position, request in enumerate(_typed(content["requests"], list), 1):
            place = f"request {position}"
            _replay(request, computations, modules)
        place = "a return value or the entry"
        for computation, each in zip(computations, listed, strict=True):
            computation.set_return_value(each["return_value"])
        return _item(computations, content["entry"])
    except _TooNew:
        raise
    except (ExplorerError, LookupError, TypeError, ValueError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise ExplorerError(f"{place} is not valid: {cause}", Code.DATA_LOSS) from None


class _TooNew(ExplorerError):
    def __init__(self, what: str) -> None:
        message = f"It uses {what}, which this xla-explorer lacks. A newer one may have written it."
        super().__init__(message, Code.UNIMPLEMENTED)


def _typed(value: Any, kind: type[T]) -> T:
    if type(value) is not kind:
        raise TypeError(f"expected a {kind.__name__}, got {str(value)[:40]}")
    return value


def _item(items: list[T], index: Any) -> T:
    if not 0 <= _typed(index, int) < len(items):
        raise IndexError(f"it refers to item {index} of a list of {len(items)}")
    return items[index]  # type: ignore[no-any-return]


def _replay(request: Any, computations: list[UserComputation], modules: list[Module]) -> None:
    def callee(reference: Any) -> Any:
        if isinstance(reference, list):
            return [callee(each) for each in reference]
        if "module" in reference:
            return _item(modules, reference["module"])
        computation = _item(computations, reference["computation"])
        return computation.get_versioned_handle_at_operation(reference["version"])

    home, shape = _item(computations, request["computation"]), as_shape(request["shape"])
    attributes = dict(_typed(request["attributes"], dict))
    if (op := OPS.get(_typed(request["op"], str))) is None:
        raise _TooNew(f"the op {request['op']!r}")
    for name in attributes.keys() - op.attributes.keys():
        raise _TooNew(f"the attribute {name!r} of {op.name}")
    for name in attributes.keys() & op.callee_attributes:
        attributes[name] = callee(attributes[name])
    if op.name == "constant":
        attributes["value"] = _decode_value(attributes["value"], shape)
    numbers = _typed(request["operands"], list)
    operands = [home.lookup_request(each).handle for each in numbers]
    with attributed_to(_decode_source(request["source"])):
        handle = home._request(op, operands, attributes)
    if (int(handle), handle.shape) != (request["handle"], shape):
        raise ValueError(f"it gives #{int(handle)}: {handle.shape}, which is not what was saved")


def _decode_source(source: Any) -> SourceLine | None:
    if source is None:
        return None
    file, line, function = _typed(source, list)
    return SourceLine(_typed(file, str), _typed(line, int), _typed(function, str))


def _decode_value(encoded: Any, shape: Shape) -> Value:
    if shape.is_tuple:
        pairs = zip(_typed(encoded, list), shape.tuple_shapes, strict=True)
        return tuple(_decode_value(*pair) for pair in pairs)
    data = base64.b64decode(_typed(encoded, str), validate=True)
    return np.frombuffer(data, shape.dtype).reshape(shape.dimensions)
