"""Starts and ends a run of the tests. Their fixtures are in `set_up.py`."""

import gc

import pytest

_SERVICES = {"postgres", "scratch", "real_model", "tab"}


def pytest_sessionstart(session):
    gc.disable()  # Importing makes many objects, and little garbage.
    plugins = session.config.pluginmanager
    if not plugins.has_plugin("dsession"):  # The process that hands out the tests need not import the bot.
        plugins.import_plugin("tests.set_up")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks as `quick` each test that uses none of `_SERVICES`, directly or through another fixture."""
    for item in items:
        if _SERVICES.isdisjoint(item.fixturenames):
            item.add_marker("quick")
    # One process begins with those that load a vocabulary, so that the other need not load it too.
    items.sort(key=lambda item: "vocabulary_cache" not in item.fixturenames)
    gc.freeze()
    gc.set_threshold(200_000, 50, 100)  # A full collection walks every loaded vocabulary and dictionary.
    gc.enable()


def pytest_sessionfinish():
    gc.freeze()
