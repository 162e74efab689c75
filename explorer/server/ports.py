"""Port selection and health checks."""

import errno
import socket
from contextlib import ExitStack, closing
from http.client import HTTPConnection, HTTPException
from urllib.parse import quote

from explorer.server.errors import StartupError

LOOPBACK = "127.0.0.1"
_MAX_PORT_ATTEMPTS = 100


def _create_listener(address: str, port: int) -> socket.socket:
    return socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET)


def get_local_address(address: str) -> str:
    """Return the address at which this computer reaches a server that listens on `address`."""
    return {"0.0.0.0": LOOPBACK, "::": "::1"}.get(address, address)


def find_free_port(address: str, requested_port: int, may_move: bool) -> int:
    """Return `requested_port` if it is free, or with `may_move`, the next free one."""
    if not 0 <= requested_port < 2**16:
        raise StartupError(f"--server.port must be between 0 and 65535, not {requested_port}.")
    try:
        _create_listener(address, 0).close()
    except (OSError, TypeError) as error:  # TypeError is for a name that cannot be encoded
        raise StartupError(f"--server.address must be an address of this computer, and {address} is not.") from error
    for port in range(requested_port, requested_port + (_MAX_PORT_ATTEMPTS if may_move else 1)):
        try:
            # macOS would let us take a port everywhere while another program keeps it on loopback.
            _create_listener(get_local_address(address), port).close()
            with _create_listener(address, port) as listener:
                return listener.getsockname()[1]
        except OSError as error:
            reason = "is in use" if error.errno == errno.EADDRINUSE else "is not open to this user"
    raise StartupError(f"Port {requested_port} {reason}. Choose another with --server.port.")


def reserve_ports(count: int) -> list[int]:
    """Return `count` distinct loopback ports that are free."""
    with ExitStack() as stack:
        return [stack.enter_context(_create_listener(LOOPBACK, 0)).getsockname()[1] for _ in range(count)]


def is_listening(address: str, port: int) -> bool:
    """Return whether `port` accepts a connection."""
    try:
        socket.create_connection((get_local_address(address), port), timeout=1).close()
    except OSError:
        return False
    return True


def is_ready(port: int, base: str, timeout_seconds: float = 0.5) -> bool:
    """Return whether the app on the loopback `port` answers its health check."""
    try:
        with closing(HTTPConnection(LOOPBACK, port, timeout=timeout_seconds)) as connection:
            connection.request("GET", "/" + quote(f"{base}/_stcore/health".lstrip("/")))
            return connection.getresponse().status == 200
    except OSError, HTTPException:
        return False
