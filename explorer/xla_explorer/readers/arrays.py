"""A program's arguments from NumPy's `.npy` and `.npz` files, and its results to them."""

from __future__ import annotations

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np
import numpy.typing as npt

from ..disk import file_error
from ..errors import ExplorerError
from ..hlo import Instruction, Shape
from ..hlo.attributes import integers

Array = npt.NDArray[Any]
_NUMBERED = re.compile(r"(?:arr_|result_?)[0-9_]*")


def arguments_from(paths: Sequence[Path], parameters: Sequence[Instruction]) -> list[Any]:
    """One value for each parameter. A tuple parameter takes an array for each of its leaves."""
    arrays: list[Array] = []
    for path in paths:
        arrays += _in_order(path, parameters, len(arrays))
    wanted = [leaf for each in parameters for leaf in each.shape.leaves() if leaf.is_array]
    if len(arrays) != len(wanted):
        # An export may have parameters that the caller does not give, so the engine decides.
        return arrays
    remaining = iter(arrays)
    return [_fill(each.shape, remaining) for each in parameters]


def _fill(shape: Shape, arrays: Iterator[Array]) -> Any:
    if shape.is_tuple:
        return tuple(_fill(element, arrays) for element in shape.tuple_shapes)
    if not shape.is_array:
        return None
    array = next(arrays)
    # NumPy's files do not know bfloat16 and the like, and give them back as raw bytes.
    raw = array.dtype.kind == "V" and array.dtype.names is None and shape.kind is not None
    if raw and shape.dtype.isbuiltin != 1 and array.itemsize == shape.dtype.itemsize:
        return array.view(shape.dtype)
    return array


def _in_order(path: Path, parameters: Sequence[Instruction], first: int) -> list[Array]:
    """The file's arrays, ordered by the parameters that they name, or else by their numbers."""
    try:
        with path.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            if isinstance(loaded, np.ndarray):
                return [loaded]
            named = {key: np.asarray(loaded[key]) for key in loaded.files}
    except OSError as error:
        raise file_error(error, "read", path) from None
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error, TokenError) as error:
        cause = "it is in another format or holds objects" if "pickle" in str(error) else error
        raise ExplorerError(f"{path} is not a .npy or .npz file of numbers: {cause}.") from None
    if all(_NUMBERED.fullmatch(key) for key in named):
        return [named[key] for key in sorted(named, key=integers)]
    number_of = {
        name: number
        for spelling in (_bare_name, lambda each: each.metadata.get("op_name"), lambda e: e.name)
        for number, name in enumerate(map(spelling, parameters))
    }
    if len(named) == 1 and not named.keys() & number_of.keys():
        return list(named.values())
    by_number = {number_of.get(key): array for key, array in named.items()}
    if by_number.keys() == set(numbers := range(first, first + len(named))):
        return [by_number[number] for number in numbers]
    raise ExplorerError(
        f"The arrays in {path} are named {', '.join(list(named)[:8])}, and the next parameters "
        f"{', '.join(each.name for each in parameters[first:][:8])}. Name them after the "
        "parameters, leaving no gap, or give no names, as in np.savez(file, a, b)."
    )


def _bare_name(parameter: Instruction) -> str:
    """`x` for `x.1`: XLA adds the number."""
    return re.sub(r"\.[0-9]+$", "", parameter.name)


def named_results(value: Any, name: str = "result") -> dict[str, Array]:
    """The arrays in a result, named by position (`result_1_0`) or by key. Tokens have none."""
    if value is None:
        return {}
    if not isinstance(value, tuple | list | dict):
        return {name: np.asarray(value)}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {
        leaf: array
        for key, element in items
        for leaf, array in named_results(element, f"{name}_{key}").items()
    }


def save_results(file: IO[bytes], results: dict[str, Array], *, archive: bool) -> list[str]:
    """Write a `.npz` archive or one `.npy` array, and say which arrays had to change type."""
    if not archive and len(results) != 1:
        raise ExplorerError(f"A .npy file holds one array, and there are {len(results)}. Use .npz.")
    notes = []
    stored: dict[str, Any] = dict(results)
    for name, array in results.items():
        if array.dtype.isbuiltin == 2:
            stored[name] = array.astype(np.float32 if Shape.of(array).kind == "float" else np.int8)
            notes.append(
                f"NumPy's files have no {array.dtype}, so {name} is saved, exactly, "
                f"as {stored[name].dtype}."
            )
    if archive:
        np.savez(file, **stored)
    else:
        np.save(file, *stored.values())
    return notes
