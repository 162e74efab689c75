"""This computer's network addresses, read from its interfaces. No other machine is asked."""

import os
import re
import socket
from ipaddress import IPv4Address
from typing import NamedTuple

import psutil
import streamlit as st

WILDCARD_ADDRESSES = ("0.0.0.0", "::")
# Tells a process behind nginx where nginx listens, since its address setting is always loopback.
FRONT_ADDRESS_VARIABLE = "BAYES_EXPLORER_FRONT_ADDRESS"

# Containers, virtual machines and tunnels, as Linux, macOS and Windows name them.
_VIRTUAL = re.compile(
    r"^(br-|bridge\d|cali|cni|docker|flannel|ipsec|lx[cd]br|podman|ppp|tap|u?tun|vboxnet|veth|virbr|vmnet|vnic|wg|zt)"
    r"|anyconnect|bluetooth|hamachi|nordlynx|tailscale|virtual|vmware|vpn|warp|wireguard|zerotier",
    re.IGNORECASE,
)
_WIRELESS = re.compile(r"wl|wi-?fi", re.IGNORECASE)


class Interface(NamedTuple):
    """A network interface with its IPv4 address."""

    name: str
    address: str
    is_lan: bool  # other devices in the room may be on its network


def _get_sort_key(interface: Interface) -> tuple[bool, bool, bool]:
    # A computer that holds .1 has usually made that network itself, for a virtual machine. Phones are on Wi-Fi.
    return not interface.is_lan, interface.address.endswith(".1"), not _WIRELESS.match(interface.name)


def list_interfaces() -> list[Interface]:
    """Return the interfaces that are up and have an IPv4 address, the most likely LAN interface first."""
    try:
        states, entries = psutil.net_if_stats(), psutil.net_if_addrs()
    except OSError:  # some sandboxes deny access to the list
        return []
    interfaces = []
    for name, state in states.items():
        is_virtual = bool(_VIRTUAL.search(name)) or "pointopoint" in state.flags
        for entry in entries.get(name, []):
            if (
                state.isup
                and entry.family == socket.AF_INET
                and not (address := IPv4Address(entry.address)).is_loopback
            ):
                interfaces.append(Interface(name, entry.address, not is_virtual and not address.is_link_local))
    return sorted(interfaces, key=_get_sort_key)


def find_lan_address() -> str | None:
    """Return the address at which other devices on the local network reach this computer."""
    return next((interface.address for interface in list_interfaces() if interface.is_lan), None)


def get_listening_address() -> str | None:
    """Return the address on which the app is served: that of nginx if it is in front, else this process's."""
    return os.environ.get(FRONT_ADDRESS_VARIABLE) or st.get_option("server.address")
