import pytest


@pytest.fixture
def client(server):
    return server.client()


@pytest.fixture
def connection(server):
    return server.connect()
