"""The text of windows, slices, padding and dimension labels."""

import pytest

import xla_explorer as xe
from xla_explorer.hlo.syntax import DimLabels, Padding, Slice, Window


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        (
            Window,
            "{size=3x2 stride=2x1 pad=-1_1x0_0 lhs_dilate=1x2 rhs_dilate=3x1 rhs_reversal=0x1}",
        ),
        (Window, "{}"),
        (Slice, "{[0:2], [1:7:2]}"),
        (Slice, "{}"),
        (Padding, "1_-1x0_2"),
        (Padding, "1_1_0x0_2_3"),
        (DimLabels, "f01b_i10o->01bf"),
    ],
)
def test_text_is_printed_as_it_was_read(kind, text):
    assert str(kind.parse(f" {text}\r\n")) == text


def test_fields_land_where_xla_puts_them():
    (only,) = Window.parse("rhs_dilate=6 size = 1 stride=2 pad=3_4 lhs_dilate=5").dimensions
    assert (only.size, only.stride, only.padding_low, only.padding_high) == (1, 2, 3, 4)
    assert (only.base_dilation, only.window_dilation) == (5, 6)
    labels = DimLabels.parse("f10b_i01o->01bf")
    assert labels.spatial(labels.input) == (2, 1)


@pytest.mark.parametrize(
    ("kind", "text", "why"),
    [
        (Window, "size=2x2 stride=1", "size has 2, stride has 1"),
        (Window, "size=2 size=2", "twice"),
        (Window, "sizes=2", "no 'sizes'"),
        (Window, "pad=1", "0_1"),
        (Window, "size=٣", "Cannot read"),
        (Window, "rhs_reversal=2", "0 or 1"),
        (Slice, "[0:2] [1:2]", "Cannot read"),
        (Padding, "1_2_3_4", "low_high"),
        (DimLabels, "b01f_01io", "input_kernel->output"),
        (DimLabels, "b00f_01io->b01f", "input must have each of"),
    ],
)
def test_bad_text_says_how_to_write_it(kind, text, why):
    with pytest.raises(xe.ParseError, match=why):
        kind.parse(text)
