import os

import pytest
from serving import ARITHMETIC, Server, add_version

# `make test-all` builds the server, and says where it is.
if "VIVACE_SERVER" not in os.environ:
    collect_ignore_glob = ["test_*.py"]


@pytest.fixture
def start(tmp_path):
    """Starts servers, and checks at the end that each stops cleanly."""
    servers = []

    def start_one(*arguments, **options):
        servers.append(Server(tmp_path / f"{len(servers)}.log", *arguments, **options))
        return servers[-1]

    yield start_one
    assert [server.stop() for server in servers] == [0] * len(servers)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Serves the arithmetic model as version 123 of "m"."""
    folder = tmp_path_factory.mktemp("shared")
    add_version(folder / "m", "00000123", ARITHMETIC)
    shared = Server(folder / "log", "--model_name=m", f"--model_base_path={folder / 'm'}")
    yield shared
    assert shared.stop() == 0
