import pytest

from antcrawl.store.sqlite.store import SqliteStore

pytest.register_assert_rewrite("tests.store.contract")

from tests.store.contract import StoreContract  # noqa: E402


class TestSqlite(StoreContract):
    @pytest.fixture
    def open_store(self, tmp_path):
        return lambda writing=True: SqliteStore(tmp_path / "site.antcrawl", writing)
