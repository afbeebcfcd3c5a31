import pytest


@pytest.fixture(autouse=True)
def empty_working_folder(tmp_path, monkeypatch):
    """No config file is picked up, and stray files can be seen."""
    monkeypatch.chdir(tmp_path)
