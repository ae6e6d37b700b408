"""What a newcomer does out of habit gets an error that says what to do instead."""

import numpy as np
import pytest

import xla_explorer as xe
from support.building import binary

MISTAKES = [
    (lambda c, x: x.sum(), "c.reduce(x, ...)"),
    (lambda c, x: x.T, "c.transpose(x, ...)"),
    (lambda c, x: x.reshape(9), "c.reshape(x, ...)"),
    (lambda c, x: x.value, "xe.run gives its value"),
    (lambda c, x: x[0], "its computation's slice"),
    (lambda c, x: float(x), "use xe.run"),
    (lambda c, x: c.run(), "xe.run(c)"),
    (lambda c, x: c.add(x), "1 positional argument. It lacks rhs."),
    (lambda c, x: c.reverse(x, (0,)), "must be given by name"),
    (lambda c, x: c.reverse(x, axis=0), "Did you mean dimensions?"),
    (lambda c, x: c.reduce(x, 0, dimensions=0), "another computation, which takes"),
    (lambda c, x: c.reduce(x, 0, dimensions=0, to_apply=max), "this is a Python function"),
    (lambda c, x: c.reduce(x, dimensions=0, to_apply=binary("add")), "constant 0 for a sum"),
    (lambda c, x: x * [1, 2, 3], "broadcast_dimensions=(0,) or (1,)"),
    (lambda c, x: xe.UserComputation("square").negate(x), "running that line again"),
    (lambda c, x: xe.UserComputation("other").negate(x), "only as parameters"),
]


def square():
    c = xe.UserComputation("square")
    return c, c.parameter(0, "f32[3,3]", "x")


@pytest.mark.parametrize(("mistake", "lesson"), MISTAKES, ids=[each[1] for each in MISTAKES])
def test_a_mistake_is_a_lesson_and_appends_nothing(mistake, lesson):
    c, x = square()
    with pytest.raises(xe.ExplorerError) as raised:
        mistake(c, x)
    assert lesson in str(raised.value)
    assert c.version == 1


@pytest.mark.parametrize(
    "mistake",
    [lambda c, x: x * (x == 0), lambda c, x: np.ones(3) != x, lambda c, x: c.select(x == -x, 1, 2)],
)
def test_identity_in_place_of_a_comparison_is_pointed_out_at_its_line(mistake):
    with pytest.warns(UserWarning, match='direction="EQ"') as caught:
        mistake(*square())
    assert [each.filename for each in caught] == [__file__]


def test_a_tuple_says_how_to_unpack_it():
    c, x = square()
    with pytest.raises(TypeError, match="get_tuple_element"):
        _, _ = c.tuple(x, x)
    assert not np.iterable(x) and not hasattr(x, "dtype")


@pytest.mark.parametrize("shape", ["c64[]", "c128[2]"])
def test_a_complex_constant_can_be_summed_across_replicas(shape):
    c = xe.UserComputation("complex")
    c.cross_replica_sum(c.broadcast(c.constant(1j, xe.Shape(shape).element_type), shape))
    assert (xe.run(c, device="cpu") == 1j).all()
