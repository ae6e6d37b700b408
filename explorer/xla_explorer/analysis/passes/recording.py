"""What to compile and how, and the compile itself with its passes recorded."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ... import engine
from ...engine.tasks.capture import Capture, capture
from ...errors import Code, ExplorerError
from ...hlo import Module
from ...hlo.parser import parse_module
from ...hlo.wording import did_you_mean, some
from .dump import CONVERSION, SCHEDULING, UNKNOWN, Dump, read_and_keep

_DISABLE = "xla_disable_hlo_passes"
_MOST_TO_DUMP_AT_EVERY_PASS = 1000
_MOST_ELEMENTS_TO_DUMP = 50_000
_PROBE = "HloModule probe\nENTRY main {\n x = f32[2] parameter(0)\n ROOT y = f32[2] negate(x)\n}"
_probed: dict[object, frozenset[str]] = {}


@dataclass(frozen=True, eq=False)
class Recipe:
    module: Module
    device: Any = None
    disabled: tuple[str, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    timeout: float | None = None
    replicas: int | None = None
    partitions: int | None = None

    def changed(self, disable_passes: object, compiler_options: object) -> Recipe:
        """This recipe with more passes off and more options."""
        if compiler_options is not None and not isinstance(compiler_options, Mapping):
            message = (
                f"compiler_options maps XLA's option names to values; got {compiler_options!r}."
            )
            raise ExplorerError(message)
        options = {**self.undumped.options, **(compiler_options or {})}
        names = [*self.disabled, *_names(disable_passes), *_names(options.pop(_DISABLE, ()))]
        return dataclasses.replace(self, disabled=tuple(dict.fromkeys(names)), options=options)

    @property
    def undumped(self) -> Recipe:
        """For a further compile, whose files do not belong in the user's dump folder."""
        options = {key: value for key, value in self.options.items() if key != "xla_dump_to"}
        return dataclasses.replace(self, options=options)

    @property
    def keywords(self) -> dict[str, Any]:
        """For `engine.prepare` and `engine.execute`."""
        options = dict(self.options)
        if self.disabled or _DISABLE in dict(self.module.origin.compiler_options):
            # A dump's file names have an underscore for each space in a name.
            spellings = (each for name in self.disabled for each in (name, name.replace("_", " ")))
            options[_DISABLE] = ",".join(dict.fromkeys(spellings))
        return {
            "device": self.device,
            "compiler_options": options,
            "replicas": self.replicas,
            "partitions": self.partitions,
        }

    def program(self) -> engine.Program:
        return engine.prepare(self.module, to_run=False, **self.keywords)


def _names(given: object) -> list[str]:
    """From one pass or several, each a name or a `Pass`; or from names between commas."""
    if isinstance(given, str):
        given = [name for name in given.split(",") if name.strip()]
    names = []
    for each in given if isinstance(given, Iterable) else [given]:
        if not isinstance(name := getattr(each, "name", each), str):
            raise ExplorerError(f"disable_passes takes the names of passes; got {given!r}.")
        names.append(name.strip().replace(" ", "_"))
    return names


def record(recipe: Recipe, every_pass: bool = False) -> Capture[Dump]:
    """Compile. A small module is dumped after every pass, since that costs it next to nothing."""
    program, module = recipe.program(), recipe.module
    if recipe.disabled:
        _check_names(recipe)
    constants = (
        i for each in module.computations for i in each.instructions if i.opcode == "constant"
    )
    elements = sum(leaf.size for each in constants for leaf in each.shape.leaves())
    try:
        captured = capture(
            program,
            read_and_keep,
            every_pass=every_pass or module.instruction_count <= _MOST_TO_DUMP_AT_EVERY_PASS,
            large_constants=elements <= _MOST_ELEMENTS_TO_DUMP,
            timeout=recipe.timeout,
        )
    except ExplorerError as error:
        if not recipe.disabled or error.code == Code.CANCELLED:
            raise
        message = f"With {some(recipe.disabled)} switched off, XLA could not compile it. {error}"
        raise ExplorerError(message, error.code) from error
    if ran := sorted({step.name for step in captured.dump.steps} & set(recipe.disabled)):
        raise ExplorerError(f"XLA ran {some(ran)} all the same.", Code.FAILED_PRECONDITION)
    return captured


def _check_names(recipe: Recipe) -> None:
    """XLA ignores a name that it does not know, which would make a typing slip look harmless."""
    for name in {CONVERSION, UNKNOWN, SCHEDULING} & set(recipe.disabled):
        raise ExplorerError(f"{name!r} is not a pass, so it cannot be switched off.")
    plain = dataclasses.replace(recipe.undumped, disabled=())
    known = _usual_names(plain.program())
    if not known.issuperset(recipe.disabled):
        # Some passes join the pipeline only for some programs.
        known |= record(plain, every_pass=True).dump.names
    for name in recipe.disabled:
        if name not in known:
            platform = plain.program().devices[0].platform
            hint = did_you_mean(name, sorted(known)) or " .all_passes lists those that it has."
            raise ExplorerError(
                f"The {platform} compiler has no pass {name!r}.{hint}", Code.NOT_FOUND
            )


def _usual_names(program: engine.Program) -> frozenset[str]:
    options = {key: value for key, value in program.options.items() if "dump" not in key}
    key = program.devices[0], repr(sorted(options.items()))
    if key not in _probed:
        probe = engine.prepare(parse_module(_PROBE), device=str(key[0]), compiler_options=options)
        _probed[key] = capture(
            probe, read_and_keep, every_pass=True, large_constants=True
        ).dump.names
    return _probed[key]
