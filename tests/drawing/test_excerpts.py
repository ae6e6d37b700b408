"""Neighbourhoods, paths, and the verb's ways of naming things."""

import pytest

import xla_explorer as xe
from support.pictures import FUSED, Picture, chain, checked, module_of, op, parameter, training_step
from xla_explorer.drawing import View, box_of, connected, render, reveal


def test_a_neighbourhood_has_badges_that_lead_out_of_it():
    module, view = chain(500), View(focus="n100", radius=2)
    picture = checked(module, render(module, view), view)
    assert set(picture.nodes) == {f"n{n}" for n in range(98, 103)}
    assert (picture.nodes["n98"].cut_in, picture.nodes["n102"].cut_out) == (["n97"], ["n103"])
    assert picture.root.get("data-start") == "n100"
    assert reveal(module, view, "main", "n101") == view
    assert reveal(module, view, "main", "n103").focus == "n103"


def test_a_hub_does_not_flood_a_neighbourhood():
    users = [op(f"u{n}", "negate", "x") for n in range(2000)]
    module = module_of(parameter("x", 0), *users, op("all", "tuple", *(u.name for u in users)))
    assert set(Picture(xe.draw(module, focus="u7", radius=10**9)).nodes) == {"x", "u7", "all"}
    picture = checked(module, xe.draw(module, focus="x"), View(focus="x"))
    assert len(picture.nodes) <= 60
    assert {*picture.nodes, *picture.nodes["x"].cut_out} >= {user.name for user in users}


@pytest.mark.parametrize("ends", [("y", "scaled"), ("scaled", "y")])
def test_paths(ends):
    assert set(Picture(xe.draw(FUSED, path=ends)).nodes) == {"y", "gap", "square", "scaled"}


def test_no_path_is_said():
    module, view = xe.load(FUSED), View(path=("unused", "loss"))
    assert Picture(render(module, view)).captions == ["No path leads from unused to loss, or back."]
    assert not connected(module, view) and connected(module, View(path=("x", "loss")))


def test_long_paths_are_grouped():
    module, view = training_step(12), View(path=("f2mlp0", "b2mlp0"))
    drawing = render(module, view)
    picture = checked(module, drawing, view)
    assert {"f2mlp0", "b2mlp0"} < set(picture.nodes) and len(picture.nodes) <= 60
    assert box_of(drawing, "f9mlp0") in picture.groups and box_of(drawing, "f1mlp0") is None
    inside = reveal(module, view, "main", "f9mlp0")
    assert inside.path and "f9mlp0" in Picture(render(module, inside)).nodes
    assert reveal(module, view, "main", "f1mlp0").path is None


@pytest.mark.parametrize(
    "options",
    [
        {"computation": "normalise"},
        {"computation": "%scaled"},
        {"focus": "inverse"},
        {"focus": "normalise/p"},
        {"focus": "%p", "computation": "scaled"},
    ],
    ids=str,
)
def test_a_fusion_alone(options):
    assert set(Picture(xe.draw(FUSED, **options)).nodes) == {"p", "inverse"}


def test_focus_on_a_handle():
    c, other = xe.UserComputation("c"), xe.UserComputation("other")
    x = c.parameter(0, "f32[]", "x")
    middle = -x
    c.tanh(c.sine(middle))
    rows = [node.rows[0] for node in Picture(xe.draw(c, focus=middle, radius=1)).nodes.values()]
    assert rows == ["#1 x", "#2 negate", "#3 sine"]
    for source, handle, cause in (
        (c, other.parameter(0, "f32[]", "y"), "#1 of other is not part of c:v4"),
        (x, middle, "#2 of c is not part of c:v1"),
        (FUSED, x, "fused was not built from requests"),
    ):
        with pytest.raises(xe.ExplorerError, match=cause):
            xe.draw(source, focus=handle)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"computation": "normalize"}, "Did you mean normalise"),
        ({"computation": "gap"}, "calls no computation"),
        ({"computation": 3}, "takes a name"),
        ({"focus": "nothing"}, "no instruction named 'nothing'"),
        ({"focus": 2.5}, "not a float"),
        ({"focus": "x", "radius": -1}, "radius"),
        ({"focus": "sum/a", "computation": "main"}, "a is in sum, not in main"),
        ({"path": "xy"}, "two instructions"),
        ({"path": ("x", "inverse")}, "inverse is in normalise, not in main"),
    ],
    ids=str,
)
def test_bad_options(options, message):
    with pytest.raises(xe.ExplorerError, match=message):
        xe.draw(FUSED, **options)
