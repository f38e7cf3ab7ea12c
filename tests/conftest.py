"""Settings shared by the end-to-end tests. The helpers are in support/."""

import pytest

pytest.register_assert_rewrite("support")


@pytest.fixture(autouse=True)
def private_environment(tmp_path, monkeypatch):
    """Keeps the user's perf settings, build-id cache and debuginfod servers out of the results."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)
