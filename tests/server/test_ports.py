import socket

import pytest

from explorer.server.errors import StartupError
from explorer.server.ports import find_free_port


@pytest.mark.parametrize("address", ["127.0.0.1", "0.0.0.0"])
def test_a_busy_port_is_skipped_unless_it_was_requested(address):
    with socket.create_server(("127.0.0.1", 0)) as other:
        busy = other.getsockname()[1]
        assert busy < find_free_port(address, busy, may_move=True) < busy + 100
        with pytest.raises(StartupError, match=f"Port {busy} is in use"):
            find_free_port(address, busy, may_move=False)
