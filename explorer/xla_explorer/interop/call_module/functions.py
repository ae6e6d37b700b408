"""`function_list`: making the module's `tf.call_tf_function` calls into calls of real callees."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ...builder import lower
from ...builder.callees import pin
from ...builder.emitter import unique
from ...builder.lowering import embed
from ...engine.tasks.call_module import TF_CALL_TARGET
from ...errors import ExplorerError
from ...hlo import Computation, Instruction, Module, Shape
from ...hlo.attributes import unquote
from ...readers.jax_objects import is_jax_object, read_jax

Shapes = tuple[Shape, ...]


@dataclass(frozen=True)
class LazyFunction:
    """An entry of `function_list` that is built once the shapes of its arguments are known."""

    build: Callable[[Shapes], Any]


def link_functions(module: Module, functions: Sequence[Any]) -> Module:
    """`module` with each function that it calls, once for each set of argument shapes."""
    if not any(_is_tf_call(each) for body in module.computations for each in body.instructions):
        return module
    linker = _Linker(module, functions)
    linked = [linker.link(computation) for computation in module.computations]
    return module.replace(computations=[*linker.callees, *linked])


def _is_tf_call(instruction: Instruction) -> bool:
    return (
        instruction.opcode == "custom-call"
        and unquote(instruction.attributes.get("custom_call_target", "")) == TF_CALL_TARGET
    )


def results_of(shape: Shape) -> Shapes:
    """The results that a shape stands for: a tuple is several, and anything else is one."""
    shape = shape.without_layout()
    return shape.tuple_shapes if shape.is_tuple else (shape,)


class _Linker:
    def __init__(self, module: Module, functions: Sequence[Any]) -> None:
        self.callees: list[Computation] = []
        self._functions = functions
        self._taken = {computation.name for computation in module.computations}
        self._entries: dict[tuple[int, Shapes], Computation] = {}

    def link(self, computation: Computation) -> Computation:
        taken = {each.name for each in computation.instructions}
        instructions = [
            new
            for old in computation.instructions
            for new in (self._call(old, taken) if _is_tf_call(old) else [old])
        ]
        root = computation.root.name
        return Computation(computation.name, instructions, root, computation.attribute_text)

    def _call(self, site: Instruction, taken: set[str]) -> list[Instruction]:
        index = int(unquote(site.attributes["backend_config"]))
        callee = self._entry(index, tuple(each.shape.without_layout() for each in site.operands))
        returned = callee.root.shape
        if results_of(returned) != results_of(site.shape):
            raise ExplorerError(
                f"function_list[{index}] returns {returned.without_layout()}, "
                f"but the module expects {site.shape.without_layout()} of it."
            )
        attributes = {"to_apply": f"%{callee.name}"}
        attributes |= {key: text for key, text in site.attributes.items() if key == "metadata"}
        if returned.matches(site.shape):
            return [site.replace(opcode="call", attributes=attributes)]
        # The one result is in a tuple on the callee's side.
        call = Instruction(unique("call", taken), "call", returned, site.operand_names, attributes)
        return [
            call,
            Instruction(site.name, "get-tuple-element", site.shape, (call.name,), "index=0"),
        ]

    def _entry(self, index: int, shapes: Shapes) -> Computation:
        if (index, shapes) not in self._entries:
            try:
                function = _as_module(self._functions[index], shapes)
            except ExplorerError as error:
                error.args = (f"function_list[{index}]: {error}",)
                raise
            takes = Shape.tuple_of(function.entry.program_shape.parameters).without_layout()
            if takes.tuple_shapes != shapes:
                raise ExplorerError(
                    f"function_list[{index}] takes {takes}, "
                    f"but the module calls it with {Shape.tuple_of(shapes)}."
                )
            names = {each.name: unique(each.name, self._taken) for each in function.computations}
            embedded = {each.name: each for each in embed(function, names)}
            self.callees += embedded.values()
            self._entries[index, shapes] = embedded[names[function.entry.name]]
        return self._entries[index, shapes]


def _as_module(function: Any, shapes: Shapes) -> Module:
    if isinstance(function, LazyFunction):
        function = function.build(shapes)
    if is_jax_object(function):
        import jax

        examples = [jax.ShapeDtypeStruct(shape.dimensions, shape.dtype) for shape in shapes]
        function = read_jax(function, examples)
    pinned = pin(function)
    return pinned if isinstance(pinned, Module) else lower(pinned).module
