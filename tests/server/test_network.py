import pytest

from explorer.server.network import find_lan_address

LAN_ADDRESS = "192.168.1.20"


@pytest.mark.parametrize("own", ["wlp3s0", "en0", "eth0", "br0", "Wi-Fi", "以太网"])
@pytest.mark.parametrize(
    "other",
    [
        ("docker0", "172.17.0.1"),
        ("br-3f2a", "172.18.0.5"),
        ("utun4", "10.8.0.6"),
        ("campus", "10.8.0.6", "pointopoint"),
        ("Tailscale", "100.101.1.2"),
        ("vEthernet (WSL)", "172.20.0.9"),
        ("Ethernet 2", "192.168.56.1"),
        ("en5", "169.254.3.4"),
        ("eth1", "10.0.0.7", "down"),
        ("eth2", "fe80::1"),
    ],
)
def test_the_lan_interface_is_preferred(set_interfaces, own, other):
    set_interfaces(other, (own, LAN_ADDRESS))
    assert find_lan_address() == LAN_ADDRESS


def test_containers_and_self_assigned_addresses_are_no_network(set_interfaces):
    set_interfaces(("docker0", "172.17.0.1"), ("en0", "169.254.3.4"))
    assert find_lan_address() is None
