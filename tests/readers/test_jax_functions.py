"""A plain function runs as it is now, and is traced again only if it may have changed."""

import dataclasses
import os
import sys
from types import ModuleType, SimpleNamespace

import jax
import numpy as np
import pytest

import xla_explorer as xe


def test_a_redefined_helper_or_constant_is_seen():
    names = {"RATE": 2.0}
    exec("def helper(x): return RATE * x\ndef loss(x): return (lambda: helper(x))()", names)
    step = jax.grad(names["loss"])
    assert xe.run(step, 3.0) == 2
    assert xe.load(step, 3.0) is xe.load(step, 3.0)
    names["RATE"] = 5.0
    assert xe.run(step, 3.0) == 5
    exec("def helper(x): return x * x", names)
    assert xe.run(step, 3.0) == 6


class Model:
    def __init__(self):
        self.settings = SimpleNamespace(rate=2.0)

    def __call__(self, x):
        return self.settings.rate * x


@pytest.mark.parametrize(
    ("start", "use", "change"),
    [
        ("held = {'rate': 2.0}", "held['rate']", "held['rate'] = 7.0"),
        ("held = [[2.0], []]", "sum(held[0])", "held[0].append(5.0)"),
        ("held = [[2.0], [5.0]]", "sum(held[0])", "held[0].append(held[1].pop())"),
        ("import collections; held = collections.deque([2.0])", "held[0]", "held[0] = 7.0"),
        ("class S: __slots__ = 'k'\nheld = S(); held.k = 2.0", "held.k", "held.k = 7.0"),
        ("k = 2.0; held = jax.custom_vjp(lambda: k); held.defvjp(id, id)", "held()", "k = 7.0"),
        ("held = np.float32([2])", "held[0]", "held[0] = 7"),
        ("held = Model()", "held(1.0)", "held.settings.rate = 7.0"),
        ("held = Model().__call__", "held(1.0)", "held.__self__.settings.rate = 7.0"),
        ("class held: rate = 2.0", "held.rate", "held.rate = 7.0"),
        ("held = ModuleType('m'); held.__file__, held.k = 'm.py', 2.0", "held.k", "held.k = 7.0"),
        ("held = [[2.0] for _ in range(9000)]", "held[-1][0]", "held[-1][0] = 7.0"),
    ],
)
def test_a_change_in_place_is_seen(start, use, change):
    names = dict(globals(), __name__="__main__", ModuleType=ModuleType)
    exec(f"{start}\ndef scale(x): return x * {use}", names)
    assert "constant(2)" in xe.load(names["scale"], np.float32(1)).to_text()
    exec(change, names)
    assert "constant(7)" in xe.load(names["scale"], np.float32(1)).to_text()


def test_what_has_not_changed_is_not_traced_again():
    model, weights = Model(), {"w": np.ones(2, np.float32), "b": jax.numpy.ones(2)}
    step = jax.vmap(jax.grad(lambda x: jax.nn.relu(model(x) * weights["w"] + weights["b"]).sum()))
    assert xe.load(step, np.ones(3, np.float32)) is xe.load(step, np.ones(3, np.float32))


def test_a_change_out_of_reach_is_seen_in_the_next_cell(monkeypatch):
    shell = SimpleNamespace(execution_count=1)
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setenv("RATE", "2")

    def scale(weights):
        return int(os.environ["RATE"]) * weights

    module = xe.load(scale, np.float32(1))
    assert (module.name, module.entry.parameters[0].name[:7]) == ("jit_scale", "weights")
    monkeypatch.setenv("RATE", "7")
    shell.execution_count = 2
    assert "constant(7)" in xe.load(scale, np.float32(1)).to_text()


def test_jaxs_own_objects_for_a_program_open():
    lowered = jax.jit(lambda x: -x).lower(np.float32(1))
    (optimized,) = lowered.compile().runtime_executable().hlo_modules()
    for source in (lowered.compiler_ir(), lowered.compiler_ir("hlo"), optimized):
        assert xe.run(source, 3.0) == -3
    assert "stablehlo.negate" in xe.load(lowered.compiler_ir()).stablehlo


@jax.tree_util.register_dataclass
@dataclasses.dataclass
class Layer:
    weight: object
    activation: object
    repeats: object

    def __call__(self, x):
        for _ in range(self.repeats):
            x = self.activation(self.weight * x)
        return x


def test_settings_among_the_arguments_and_results_are_static():
    def step(layer, x, mode):
        return dataclasses.replace(layer, weight=layer(x) if mode == "train" else x), mode

    layer = Layer(3.0, jax.numpy.negative, 2)
    assert xe.run(step, layer, 2.0, "train") == (Layer(18, layer.activation, 2), "train")
    assert xe.run(step, layer, 2.0, "test")[0].weight == 2
    module = xe.load(step, layer, 2.0, "train")
    assert [each.metadata["op_name"] for each in module.entry.parameters] == ["layer.weight", "x"]
    files = {line.file for i in module.entry.instructions for line in module.source_stack(i)}
    assert __file__ in files and not any("jax_settings" in file for file in files)
    assert xe.run(module, Layer(1.0, layer.activation, 2), 5.0, "train")[0].weight == 5
    with pytest.raises(xe.ExplorerError, match="other settings"):
        xe.run(module, Layer(3.0, layer.activation, 1), 2.0, "train")


def test_a_setting_that_changed_in_place_is_seen():
    def apply(model, x):
        return model(x)

    model = Model()
    assert xe.run(apply, model, 3.0) == 6
    model.settings.rate = 5.0
    assert xe.run(apply, model, 3.0) == 15


def test_a_wrapper_that_forwards_to_a_jitted_function_is_itself_run():
    class Halved:
        inner = jax.jit(lambda x: x + 1)
        trace, lower = inner.trace, inner.lower

        def __call__(self, x):
            return Halved.inner(x) / 2

    assert xe.run(Halved(), 3.0) == 2


def test_a_librarys_wrapper_round_a_lowered_function_opens():
    class Lowered:
        lowered = jax.jit(lambda hidden: hidden["x"] + 1).lower({"x": 1.0})

    assert xe.run(Lowered(), 2.0) == 3
