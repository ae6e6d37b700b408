"""A plain function runs as it is now, and is traced again only if it may have changed."""

import sys
from types import SimpleNamespace

import jax
import numpy as np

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


def test_a_change_in_place_is_seen_in_the_next_cell(monkeypatch):
    shell, settings = SimpleNamespace(execution_count=1), {"rate": 2}
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))

    def scale(weights):
        return settings["rate"] * weights

    module = xe.load(scale, np.float32(1))
    assert (module.name, module.entry.parameters[0].name[:7]) == ("jit_scale", "weights")
    settings["rate"], shell.execution_count = 7, 2
    assert "constant(7)" in xe.load(scale, np.float32(1)).to_text()


def test_jaxs_own_objects_for_a_program_open():
    lowered = jax.jit(lambda x: -x).lower(np.float32(1))
    (optimized,) = lowered.compile().runtime_executable().hlo_modules()
    for source in (lowered.compiler_ir(), lowered.compiler_ir("hlo"), optimized):
        assert xe.run(source, 3.0) == -3
    assert "stablehlo.negate" in xe.load(lowered.compiler_ir()).stablehlo
