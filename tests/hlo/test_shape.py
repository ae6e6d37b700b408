"""Shapes that are made from Python values."""

import pytest

import xla_explorer as xe


def test_text_and_sizes_give_the_same_shape():
    assert xe.Shape("f32[2,3]") == xe.Shape("f32", (2, 3))


@pytest.mark.parametrize(
    "arguments",
    [
        (3,),
        ("f32", (2, -2)),
        ("f32", (-1,)),
        ("f32", (2.5,)),
        ("f32", 3),
        ("f32[2]", (3,)),
        ("f32", (2,), (0,)),
        ("f32", (2,), None, (1,)),
    ],
)
def test_a_shape_that_cannot_exist_is_refused(arguments):
    with pytest.raises(xe.ExplorerError):
        xe.Shape(*arguments)
