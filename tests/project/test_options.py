"""An option means the same in every verb."""

import pytest

import xla_explorer as xe

LONG = "\n".join(
    [
        "HloModule long\nENTRY e {\n  v0 = f32[] parameter(0)",
        *(f"  v{n + 1} = f32[] negate(v{n})" for n in range(20_000)),
        "}",
    ]
)
SHORT = "HloModule short\nENTRY e { ROOT v = f32[] constant(1) }"


@pytest.mark.parametrize("verb", ["load", "draw"])
def test_reading_stops_at_its_timeout(verb):
    with pytest.raises(xe.ExplorerError, match="had not finished") as caught:
        getattr(xe, verb)(LONG, timeout=1e-6)
    assert caught.value.code == "DeadlineExceeded"
    assert getattr(xe, verb)(SHORT, timeout=120) is not None


@pytest.mark.parametrize("verb", ["load", "draw", "run", "trace", "compile", "explore"])
@pytest.mark.parametrize(
    "timeout", [0, "1", True, float("nan"), pytest.param(-(10**400), id="-huge")]
)
def test_a_timeout_is_a_positive_number(verb, timeout):
    with pytest.raises(xe.ExplorerError, match="timeout is a number of seconds"):
        getattr(xe, verb)(SHORT, timeout=timeout)


@pytest.mark.parametrize("timeout", [10**400, float("inf")], ids=["huge", "inf"])
def test_a_timeout_may_be_any_size(timeout):
    assert xe.run(SHORT, timeout=timeout) == 1


@pytest.mark.parametrize(("source", "named"), [(3, "from an int"), (2.5, "from a float")])
def test_what_is_no_source_is_named(source, named):
    with pytest.raises(xe.ExplorerError, match=named):
        xe.load(source)
