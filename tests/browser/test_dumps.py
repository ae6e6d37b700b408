"""A compiler developer's job: find a fusion in a dump, and send a picture of it."""

import pytest
from playwright.sync_api import expect

from support.pictures import FUSED

pytestmark = [pytest.mark.browser, pytest.mark.slow]

# The widget's first state never reaches the browser, as happens to a busy front end.
UNHEARD = f"""import xla_explorer as xe
from unittest import mock
with mock.patch("ipywidgets.Widget.send_state"):
    widget = xe.explore({FUSED!r})
widget"""


def test_find_a_fusion_by_keyboard_and_export_it(open_notebook, lab):
    w = open_notebook(UNHEARD).widget()
    expect(w.node("gap")).to_be_visible()
    box = w.field("Search the module")
    box.fill("gap")
    expect(w.find(".xe-hit")).to_have_count(1)
    # Enter comes before the new results do, and must not choose among the old ones.
    box.evaluate("""(box) => {
      box.value = "opcode:fusion";
      box.dispatchEvent(new Event("input"));
      box.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
    }""")
    expect(w.find(".xe-stage .xe-selected")).to_have_attribute("data-id", "scaled")
    w.find(".xe-stage .xe-graph").press("Enter")
    expect(w.node("inverse")).to_be_visible()
    w.button("File").click()
    w.button("Export").click()
    expect(w.root).to_contain_text("Exported to")
    assert "normalise, called by scaled" in (lab.root / "scaled.svg").read_text()
