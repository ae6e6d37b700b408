"""HLO protos in protobuf's text format."""

import lzma

import pytest
from google.protobuf import text_format

import xla_explorer as xe
from support.reading import HLO
from xla_explorer.engine.tasks import translation
from xla_explorer.protos import hlo

ATTRIBUTES = """HloModule m, input_output_alias={ {}: (0, {}, may-alias) }
less { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = pred[] compare(a, b), direction=LT }
ENTRY e {
  x = f32[4,4] parameter(0)
  d = f32[4,4] dot(x, x), lhs_contracting_dims={0}, rhs_contracting_dims={1}
  s = f32[2,4] slice(d), slice={[0:4:2], [0:4]}
  z = f32[] constant(0.5)
  p = f32[4,4] pad(s, z), padding=1_1x0_0, frontend_attributes={a="b"}
  ROOT o = f32[4,4] sort(p), dimensions={1}, is_stable=true, to_apply=less
}"""


def proto_of(text):
    return hlo.HloModuleProto.FromString(translation.text_to_proto(text))


@pytest.mark.parametrize("wrap", [lambda m: m, lambda m: hlo.HloProto(hlo_module=m)])
def test_the_text_format_gives_the_same_module_as_the_binary(wrap):
    proto = proto_of(ATTRIBUTES)
    module = xe.load("# proto-message: xla.HloProto\n" + text_format.MessageToString(wrap(proto)))
    assert module == xe.load(proto)
    assert not module.warnings
    assert module.entry["s"].attributes["slice"] == "{[0:4:2], [0:4:1]}"


def test_a_markdown_fence_is_undone():
    proto = proto_of(HLO)
    assert xe.load(f"```textproto\n{proto}```\n") == xe.load(proto)


def test_a_real_dump_loses_nothing(corpus):
    path = next((corpus / "hlo" / "dump_gpu").glob("module_0011*after_optimizations.hlo.pb.xz"))
    proto = hlo.HloProto.FromString(lzma.decompress(path.read_bytes()))
    assert xe.load(text_format.MessageToString(proto)) == xe.load(path)


def test_an_unknown_field_is_named_and_stops_the_module_from_running():
    text = text_format.MessageToString(proto_of(HLO))
    module = xe.load(text.replace("opcode:", "novelty { size: 3 } opcode:", 1))
    assert module.instruction_count == 7
    assert "novelty" in module.warnings[0]
    assert module.origin.incomplete


def test_a_mistake_has_a_line():
    with pytest.raises(xe.ParseError) as caught:
        xe.load('name: "m"\ncomputations {\n  id: soon\n}')
    assert caught.value.line == 3
    assert "soon" in caught.value.cause


@pytest.mark.parametrize("text", ["hlo_module {}", 'name: "m"\ncomputations {' + " a {" * 5000])
def test_an_empty_or_bottomless_proto_is_a_clear_error(text):
    with pytest.raises(xe.ExplorerError):
        xe.load(text)
