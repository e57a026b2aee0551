import pytest
from support import postgres
from support.proxy import Proxy


@pytest.fixture
def migrated(earmark):
    """Migrates the database at a URL, and returns the URL."""

    def migrate(url, *flags):
        earmark("migrate", "--store", url, *flags)
        return url

    return migrate


@pytest.fixture
def database(migrated):
    return migrated(postgres.fresh_database())


@pytest.fixture
def proxy():
    with Proxy(postgres.shared_cluster().port) as running:
        yield running
