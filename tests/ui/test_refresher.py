"""Redrawing in the background."""

import threading

from xla_explorer.ui.refresher import Refresher


def test_a_request_that_can_start_no_thread_does_not_block_the_next(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't create new thread at interpreter shutdown")

    refreshed = threading.Event()
    refresher = Refresher(refreshed.set)
    with monkeypatch.context() as patch:
        patch.setattr(threading.Thread, "start", refuse)
        refresher.request()
    refresher.request()
    assert refreshed.wait(120)
