"""Neither Windows nor macOS is at hand. These tests take their paths through the code on Linux."""

import pytest

from vecmem.core import system


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(system, "NAME", "win32")


@pytest.fixture
def macos(monkeypatch):
    monkeypatch.setattr(system, "NAME", "darwin")
