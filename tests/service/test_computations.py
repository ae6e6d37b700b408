import gc

import numpy as np
import pytest

import xla_explorer as xe
from support.running import refused
from xla_explorer import xla_data


def test_each_service_numbers_its_own_computations(service):
    first, second = service.computation("a"), xe.UserComputation("b", service=service)
    assert (int(first.handle), int(second.handle)) == (1, 2)
    assert service.resolve(second.handle) is second
    with refused("NotFound", "does not exist"):
        service.resolve(3)
    with refused("InvalidArgument", "name"):
        service.computation("")


def test_a_bare_computation_belongs_to_the_default_service():
    c = xe.UserComputation("bare")
    assert xe.Service.default().resolve(c.handle) is c


def test_one_callee_at_two_versions(service):
    f, main = service.computation("f"), service.computation("main")
    y = f.negate(f.parameter(0, "s32[]"))
    once = main.call(main.parameter(0, "s32[]"), to_apply=f)
    f.add(y, y)
    main.call(once, to_apply=f)

    assert list(map(str, service.post_order(main))) == ["f:v2", "f:v3", "main:v3"]
    module = service.build_hlo_module(main)
    assert [each.name for each in module.computations] == ["f.v2", "f.v3", "main.v3"]
    assert service.to_frame().callees.tolist() == [(), ("f:v2", "f:v3")]

    other = xe.Service()
    copy = other.load_computation_snapshot(service.snapshot_computation(main))
    assert other.to_frame().name.tolist() == ["f", "main"]
    assert other.transfer_to_client(other.execute(copy, 5).output) == 10


def test_computations_that_nobody_refers_to_are_freed(service):
    callee, caller = service.computation("callee"), service.computation("caller")
    callee.constant(1)
    value = caller.call(to_apply=callee)
    output = service.execute(caller).output
    finished = service.execute_async(caller)
    service.wait_for_execution(finished)
    del callee, caller
    gc.collect()
    assert service.to_frame().name.tolist() == ["callee", "caller"]

    del value
    gc.collect()
    assert service.to_frame().empty
    assert service.to_frame("cache").empty
    with refused("NotFound", "was freed"):
        service.resolve(1)
    assert service.transfer_to_client(output) == 1


def test_stats_count_the_unoptimised_module(service):
    c = service.computation("layer")
    product = c.parameter(0, "f32[2,3]") @ c.parameter(1, "f32[3,5]")
    c.exponential(product)  # Dead, and counted all the same.
    c.add(c.tanh(product), product)
    expected = xla_data.ComputationStats(flop_count=2 * 2 * 3 * 5 + 10, transcendental_count=20)
    assert service.get_computation_stats(c) == expected
    assert service.get_computation_stats(product).flop_count == 60
    empty = service.computation("empty")
    assert service.to_frame("stats").to_numpy().tolist() == [[1, "layer:v6", 70, 20]]
    assert service.to_frame().program_shape.isna().tolist() == [False, empty.version == 0]


def test_stats_of_a_module_on_which_xla_would_abort(service):
    with refused("FailedPrecondition", "no gap"):
        service.get_computation_stats(xe.load("ENTRY e { ROOT x = f32[] parameter(1) }"))


def test_compute_constant(service):
    c = service.computation("unfinished")
    late = c.parameter(3, "s32[]")  # Parameters 0 and 2 are missing.
    scale = c.parameter(1, "s32[]")
    grid = c.reshape(c.iota("s32[6]", iota_dimension=0), "s32[2,3]")
    scaled = grid * scale

    assert service.compute_constant(c.constant(-0.0)).tobytes() == np.float32(-0.0).tobytes()
    assert service.compute_constant(scaled, [None, 2]).tolist() == [[0, 2, 4], [6, 8, 10]]
    for layout in ([0, 1], xe.Layout((0, 1)), xla_data.LayoutProto(minor_to_major=[0, 1])):
        by_columns = service.compute_constant(grid, output_layout=layout)
        assert (by_columns.tolist(), by_columns.strides) == ([[0, 1, 2], [3, 4, 5]], (4, 8))
    with refused("InvalidArgument", r"needs parameter 3 \(#1\), and 2 value"):
        service.compute_constant(scaled + late, [0, 2])
    with refused("InvalidArgument", "needs the rng"):
        service.compute_constant(-c.rng(0.0, 1.0, "f32[2]", distribution="rng_uniform"))
    with refused("InvalidArgument", "does not order the dimensions"):
        service.compute_constant(grid, output_layout=[0, 0])
    with refused("InvalidArgument", r"Parameter 1 .* is s32\[\]"):
        service.compute_constant(scaled, [0, 0.5])


def send(c, channel):
    return c.send(c.constant(1), c.after_all(), channel_id=channel)


def recv(c, channel):
    return c.recv(c.after_all(), "s32[]", channel_id=channel)


def test_a_channel_has_one_send_and_one_recv(service):
    channel = service.create_channel_handle()
    assert channel == xla_data.ChannelHandle(handle=1, type="DEVICE_TO_DEVICE")
    sender, receiver, third = (service.computation(name) for name in "abc")
    send(sender, channel)
    assert service.to_frame("channels").to_numpy().tolist() == [
        [1, "DEVICE_TO_DEVICE", True, False]
    ]
    recv(receiver, channel)
    for end in (send, recv):
        with refused("FailedPrecondition", f"already has its one {end.__name__}"):
            end(third, channel)
    assert {each.op for each in third.requests} == {"constant", "after_all"}
    with refused("NotFound", "never issued ChannelHandle 9"):
        send(third, xla_data.ChannelHandle(handle=9))


@pytest.mark.parametrize(
    ("kind", "allowed", "forbidden"),
    [("DEVICE_TO_HOST", send, recv), (xla_data.ChannelHandle.HOST_TO_DEVICE, recv, send)],
)
def test_a_host_channel_has_one_direction(service, kind, allowed, forbidden):
    channel, c = service.create_channel_handle(kind), service.computation("host")
    with refused("FailedPrecondition", "its own direction"):
        forbidden(c, channel)
    with refused("FailedPrecondition", f"cannot {forbidden.__name__}"):
        forbidden(c, xla_data.ChannelHandle(handle=channel.handle))
    assert allowed(c, channel).request.op == allowed.__name__


def test_a_bare_computation_can_use_any_services_channel(service):
    channel = service.create_channel_handle()
    send(xe.UserComputation("first"), channel)
    with refused("FailedPrecondition", "already has its one send"):
        send(xe.UserComputation("second"), channel)
    made_by_hand = xla_data.ChannelHandle(handle=1)
    assert send(xe.UserComputation("third"), made_by_hand).request.attributes["channel_id"] == 1


def test_unknown_names(service):
    with refused("InvalidArgument", "DEVICE_TO_HOST"):
        service.create_channel_handle("sideways")
    with refused("NotFound", "It has computations, stats"):
        service.to_frame("everything")
