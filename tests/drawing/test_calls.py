"""The call graph, and the Calls tab's list of every computation."""

import xla_explorer as xe
from support.pictures import FUSED, Picture, op, parameter
from support.widget import Remote
from xla_explorer.drawing import render_calls
from xla_explorer.hlo import Computation, Module


def test_call_graph():
    picture = Picture(render_calls(xe.load(FUSED), "sum", {"sum": "sum:v3"}))
    assert set(picture.edges) == {("main", "sum"), ("main", "normalise")}
    assert picture.nodes["sum"].rows == ["sum:v3", "reduce, 3 ops"]
    assert "xe-is-centre" in picture.nodes["sum"].classes


def test_call_graph_of_a_deep_chain():
    computations = [Computation("f0", [parameter("p", 0)])]
    for n in range(1, 3000):
        body = [parameter("p", 0), op("c", "call", "p", to_apply=f"%f{n - 1}")]
        computations.append(Computation(f"f{n}", body))
    picture = Picture(render_calls(Module("m", computations), "f1500"))
    assert len(picture.nodes) <= 40
    assert {("f1501", "f1500"), ("f1500", "f1499")} <= set(picture.edges)


def test_the_tab_lists_all_of_a_great_many_and_leads_to_each():
    leaves = [Computation(f"f{n}", [parameter("p", 0)]) for n in range(1000)]
    leaves[7] = Computation("f7", [parameter("p", 0), op("r", "negate", "p")])
    calls = [op(f"c{n}", "fusion", "x", calls=f"%f{n}") for n in range(990)]
    main = Computation("main", [parameter("x", 0), *calls, op("l", "while", "x", body="%f990")])
    remote = Remote(Module("m", [*leaves, main]))

    def listed():
        count = remote.panel("calls")["list"]["count"]
        return [row["name"] for row in remote.call("calls", "rows", start=0, stop=count)]

    assert "All 1,001 computations" in remote.panel("calls")["about"]
    assert listed()[:3] == ["main", "f990", "f7"] and len(set(listed())) == 1001
    before = remote.panel("calls")["list"]["key"]
    for query, names in [("NOT called f995", ["f995"]), ("zzz", []), ("%c123", ["f123"])]:
        remote.call("calls", "filter", query=query)
        assert listed() == names
    remote.call("calls", "open", name="f123")
    data = remote.panel("calls")
    assert (data["current"], data["list"]["marked"]) == ("f123", [0])
    assert data["list"]["key"] != before
    assert 'data-from="main" data-to="f123"' in data["svg"]
