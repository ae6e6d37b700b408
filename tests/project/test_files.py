"""Whatever writes a file writes it whole or not at all."""

import errno
import os

import pytest

import xla_explorer as xe


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("kept.json", xe.save),
        ("kept.hlo", xe.write),
        ("kept.svg", lambda source, path: xe.draw(source).save(path)),
    ],
)
def test_a_full_disk_leaves_the_earlier_file(tmp_path, monkeypatch, name, write):
    c, path = xe.UserComputation("c"), tmp_path / name
    c.parameter(0, "f32[]", "x")
    path.write_text("earlier")

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(xe.ExplorerError, match="space") as caught:
        patch.setattr(os, "fsync", full)
        write(c, path)
    assert caught.value.code == "ResourceExhausted"
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]
    write(c, path)
    assert "parameter" in path.read_text()
