import pytest

import xla_explorer as xe


@pytest.fixture
def service():
    return xe.Service()


@pytest.fixture
def double(service):
    c = service.computation("double")
    x = c.parameter(0, "f32[4]", "x")
    c.add(x, x)
    return c


@pytest.fixture
def endless(service):
    condition, body = service.computation("not_negative"), service.computation("halve")
    condition.compare(condition.parameter(0, "s32[]"), 0, direction="GE")
    body.divide(body.parameter(0, "s32[]"), 2)
    c = service.computation("endless")
    c.while_(c.parameter(0, "s32[]"), condition=condition, body=body)
    return c
