"""A plain function runs as it is now, and is traced again only if it may have changed."""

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
