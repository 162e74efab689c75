import socket
from types import SimpleNamespace

import psutil
import pytest


@pytest.fixture
def set_interfaces(monkeypatch):
    """Replace the network interfaces with mocks, each a name, an address and optional flags."""

    def patch_interfaces(*interfaces):
        addresses, states = {}, {}
        for name, address, *flags in [("lo", "127.0.0.1"), *interfaces]:
            family = socket.AF_INET6 if ":" in address else socket.AF_INET
            addresses[name] = [SimpleNamespace(family=family, address=address)]
            states[name] = SimpleNamespace(isup="down" not in flags, flags=",".join(flags))
        monkeypatch.setattr(psutil, "net_if_addrs", lambda: addresses)
        monkeypatch.setattr(psutil, "net_if_stats", lambda: states)

    return patch_interfaces
