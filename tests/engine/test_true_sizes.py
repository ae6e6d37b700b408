"""Bounded axes that go together must have the same true size, which XLA does not check."""

import numpy as np
import pytest

import xla_explorer as xe
from support.building import binary, function
from support.running import refused

SHAPE = "f32[<=4,2]"


def subtract(f, a, b):
    return a - b


def in_a_branch(c, x, y):
    def each(combine):
        def body(f, pair):
            return combine(*(f.get_tuple_element(pair, index=n) for n in range(2)))

        return function(body, both.shape)

    both = c.tuple(x, y)
    branches = [each(lambda a, b: -a), each(lambda a, b: a + b)]
    return c.conditional(c.constant(np.int32(1)), both, both, branch_computations=branches)


PROGRAMS = {
    "add": lambda c, x, y: -x + y,
    "compare": lambda c, x, y: x < y,
    "dot": lambda c, x, y: c.transpose(x, dimensions=(1, 0)) @ y,
    "reduce": lambda c, x, y: c.add(
        x, c.reduce(y, 0, dimensions=1, to_apply=binary("add")), broadcast_dimensions=0
    ),
    "concatenate": lambda c, x, y: c.concatenate(x, y, dimensions=1),
    "joined": lambda c, x, y: c.concatenate(x, x, dimensions=0) * c.concatenate(x, y, dimensions=0),
    "call": lambda c, x, y: c.call(x, y, to_apply=function(subtract, SHAPE, SHAPE)),
    "conditional": in_a_branch,
    "sized": lambda c, x, y: (
        x
        + c.set_dimension_size(
            np.ones((4, 2), "f4"), c.get_dimension_size(y, dimensions=0), dimensions=0
        )
    ),
}


def built(program, c=None):
    c = c or xe.UserComputation()
    program(c, c.parameter(0, SHAPE, "x"), c.parameter(1, SHAPE, "y"))
    return c


def rows(count):
    return np.ones((count, 2), np.float32)


@pytest.mark.parametrize("name", PROGRAMS)
def test_unequal_sizes_are_refused(name):
    c = built(PROGRAMS[name])
    assert xe.run(c, rows(3), rows(3)).size
    for verb in (xe.run, xe.trace):
        with refused("InvalidArgument", r"same true size.* has (3 and .* has 2|6 and .* has 5)\."):
            verb(c, rows(3), rows(2))


def test_sizes_that_do_not_go_together_may_differ():
    def program(c, x, y):
        c.add(x, y)  # Dead code.
        c.tuple(x @ c.transpose(y, dimensions=(1, 0)), c.concatenate(x, y, dimensions=0))

    assert [each.shape for each in xe.run(built(program), rows(3), rows(1))] == [(3, 1), (4, 2)]


@pytest.mark.parametrize("size", [-1, 5])
def test_a_size_outside_its_bound_is_refused_though_no_result_has_it(size):
    c = xe.UserComputation()
    some = c.set_dimension_size(np.ones(4, "f4"), c.parameter(0, "s32[]"), dimensions=0)
    c.reduce(some, 0, dimensions=0, to_apply=binary("add"))
    assert xe.run(c, 3) == 3
    with refused("OutOfRange", rf"axis 0 of f32\[<=4\] the size {size}"):
        xe.run(c, size)


def test_the_service_checks_the_values_that_it_holds():
    service = xe.Service()
    c = built(subtract, service.computation("c"))
    same = built(lambda c, x, y: c.negate(x), service.computation("same"))
    held = service.execute(same, rows(3), rows(3)).output
    assert service.transfer_to_client(service.execute(c, held, rows(3)).output).shape == (3, 2)
    with refused("InvalidArgument", "axis 0 of x has 3 and axis 0 of y has 2"):
        service.execute(c, held, rows(2))
