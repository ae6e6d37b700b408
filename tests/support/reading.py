"""Samples for the readers' tests, and XLA's own parser as their oracle."""

import csv
import re

from support import needs
from xla_explorer.engine.tasks import translation
from xla_explorer.protos import hlo

HLO = """\
HloModule sample, entry_computation_layout={(f32[2,3]{1,0})->f32[2]{0}}

%sum (a: f32[], b: f32[]) -> f32[] {
  %a = f32[] parameter(0)
  %b = f32[] parameter(1)
  ROOT %c = f32[] add(%a, %b)
}

ENTRY %main (x: f32[2,3]) -> f32[2] {
  %x = f32[2,3]{1,0} parameter(0)
  %square = f32[2,3]{1,0} multiply(%x, %x), metadata={op_name="f/\\"mul\\"" source_file="f.py" \
source_line=7}
  %zero = f32[] constant(0)
  ROOT %total = f32[2]{0} reduce(%square, %zero), dimensions={1}, to_apply=%sum
}
"""

STABLEHLO = """\
module @sample {
  func.func public @main(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
    %0 = stablehlo.multiply %x, %x : tensor<2x3xf32>
    %1 = call @twice(%0) : (tensor<2x3xf32>) -> tensor<2x3xf32>
    %2 = stablehlo.negate %1 : tensor<2x3xf32>
    return %2 : tensor<2x3xf32>
  }
  func.func private @twice(%y: tensor<2x3xf32>) -> tensor<2x3xf32> {
    %0 = stablehlo.add %y, %y : tensor<2x3xf32>
    return %0 : tensor<2x3xf32>
  }
}
"""


def opcodes(computation):
    return [each.opcode for each in computation.instructions]


def as_xla_reads(text):
    """XLA's instruction count for `text`, and the text as XLA prints it."""
    # XLA would fill an elided constant with whatever is in memory.
    text = text.replace("constant({...})", "iota(), iota_dimension=0")
    data = translation.text_to_proto(text)
    computations = hlo.HloModuleProto.FromString(data).computations
    return sum(len(each.instructions) for each in computations), translation.proto_to_text(data)


def recorded_count(path):
    """The corpus's instruction count for a file, or None where it is not a module."""
    with (needs.CORPUS / "MANIFEST.tsv").open() as manifest:
        baselines = {
            row["file"]: row["baseline"] for row in csv.DictReader(manifest, delimiter="\t")
        }
    count = re.search(
        r"instructions[=~](\d+)", baselines[path.relative_to(needs.CORPUS).as_posix()]
    )
    return count and int(count[1])
