"""What the terminal says once the app is up: its addresses, and a QR code for the room."""

import os
import sys
import threading
import webbrowser
from itertools import zip_longest

import segno

from explorer.lectures.student_address import is_loopback_only
from explorer.server import network
from explorer.server.ports import get_local_address
from explorer.server.settings import Settings

# Black on white from the part of the palette that themes leave alone, so that dark and light terminals draw the same.
_BLACK_ON_WHITE, _RESET = "\x1b[38;5;16;48;5;231m", "\x1b[0m"
_NO_NETWORK = [
    "This computer is on no local network, so students cannot reach it yet.",
    "Join the room's Wi-Fi or plug in a cable. Lecture mode's QR code will then have the address.",
]


def render_terminal_qr_code(link: str) -> list[str]:
    """Return the lines of a QR code for `link`. A line holds two module rows, to match a character's aspect ratio."""
    rows = [list(row) for row in segno.make_qr(link).matrix_iter(border=4)]
    return [
        _BLACK_ON_WHITE + "".join(" ▄▀█"[2 * top + bottom] for top, bottom in zip(upper, lower, strict=True)) + _RESET
        for upper, lower in zip_longest(rows[::2], rows[1::2], fillvalue=[0] * len(rows))
    ]


def _get_local_url(settings: Settings) -> str:
    """Return the same origin with and without --share, because the browser stores lectures by origin."""
    return settings.build_url(get_local_address(settings.address))


def _build_invitation(link: str) -> list[str]:
    return [f"Students on this network open {link}", "", *render_terminal_qr_code(link)]


def _describe_network_access(settings: Settings) -> list[str]:
    if is_loopback_only(settings.address):
        return ["Only this computer can open it. To let a class in, start it with --share."]
    if settings.address not in network.WILDCARD_ADDRESSES:
        return _build_invitation(settings.build_url(settings.address))
    interfaces = network.list_interfaces()
    lines = (
        _build_invitation(settings.build_url(interfaces.pop(0).address))
        if interfaces and interfaces[0].is_lan
        else _NO_NETWORK
    )
    others = [f"  {settings.build_url(other.address)}  ({other.name})" for other in interfaces]
    return [*lines, "", "This computer's other addresses:", *others] if others else lines


def build_message(settings: Settings, *notes: str) -> str:
    """Return the terminal's text, with `notes` under the address."""
    if settings.port != settings.requested_port != 0:
        notes += (
            f"Note: port {settings.requested_port} is in use, so this is port {settings.port}.",
            "The browser keeps lectures and course progress by port, and will not show them here.",
            f"To see them, stop the program on port {settings.requested_port} and start again.",
        )
    lines = [
        "",
        f"Bayes Explorer is running at {_get_local_url(settings)}",
        *notes,
        *_describe_network_access(settings),
    ]
    return "\n".join(f"  {line}".rstrip() for line in [*lines, "", "Press Ctrl-C to stop.", ""])


def announce_startup(settings: Settings, *notes: str) -> None:
    """Print the addresses and open a browser, unless the settings turn either off."""
    if not settings.is_quiet:
        if sys.platform == "win32":
            os.system("")  # makes an older console obey colour codes
        print(build_message(settings, *notes), flush=True)
    if not settings.is_headless:
        # With some browsers this call returns only when the window closes.
        threading.Thread(target=webbrowser.open, args=[_get_local_url(settings)], daemon=True).start()
