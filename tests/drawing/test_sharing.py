"""What an HTML file gives away, and the work of making it."""

import base64
import gzip
import json
import re

import pytest

import xla_explorer as xe
from support.pictures import FUSED
from xla_explorer.progress import Job


@pytest.mark.parametrize(
    ("part", "held", "secret"),
    [
        ({"computation": "scaled"}, {"p", "inverse"}, "square"),
        ({"focus": "scaled", "radius": 0}, {"scaled", "p", "inverse"}, "0.25"),
        ({"path": ("gap", "square")}, {"gap", "square"}, "rsqrt"),
    ],
)
def test_a_page_holds_only_what_was_drawn_and_its_callees(tmp_path, part, held, secret):
    xe.draw(FUSED, **part).save(tmp_path / "page.html")
    packed = re.findall(r'gzip" id="[^"]*">([^<]*)', (tmp_path / "page.html").read_text())
    index, *pictures = (gzip.decompress(base64.b64decode(each)).decode() for each in packed)
    computations = json.loads(index)["computations"]
    assert {each["name"] for one in computations for each in one["instructions"]} == held
    assert secret not in "".join([index, *pictures])


def test_a_cancelled_page_is_not_written(tmp_path):
    drawing, job = xe.draw(FUSED), Job(on_report=lambda *_: job.cancel())
    with pytest.raises(xe.ExplorerError, match="Cancelled"):
        job.run(lambda: drawing.save(tmp_path / "page.html"))
    assert not list(tmp_path.iterdir())
