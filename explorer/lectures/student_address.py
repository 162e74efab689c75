"""The address to give to students, derived from the server's own settings. No other machine is contacted."""

from collections.abc import Mapping
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from explorer.core.errors import InputError, truncate_text
from explorer.core.query import build_link
from explorer.topics.registry import HOME


@dataclass(frozen=True)
class StudentAddress:
    """The URL of the home page without a closing slash, and the code of a reason why it may be unreachable."""

    base_url: str
    warning_code: str = ""


def _is_local_host(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2].lower() == "localhost"
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def is_loopback_only(listening_address: str | None) -> bool:
    """Return whether a server bound to `listening_address` refuses other machines."""
    return listening_address not in (None, "", "0.0.0.0", "::") and _is_local_host(listening_address or "")


def build_relative_url(page: str, keys: Mapping[str, str]) -> str:
    """Return the URL of a page relative to the home page, whose own path is empty."""
    return build_link("" if page == HOME else page, keys)


def _complete_url(entered: str, origin: str) -> str:
    """Return `entered` as a base URL. A bare host takes the scheme, port and path of `origin`."""
    origin_parts, is_bare_host = urlsplit(origin), "://" not in entered
    try:
        parts = urlsplit(f"{origin_parts.scheme}://{entered}" if is_bare_host else entered)
        port = f":{origin_parts.port}" if parts.port is None and is_bare_host and origin_parts.port else ""
    except ValueError as error:
        raise InputError("not_address", value=truncate_text(entered)) from error
    if parts.scheme not in ("http", "https") or not parts.hostname or any(map(str.isspace, entered)):
        raise InputError("not_address", value=truncate_text(entered))
    path = parts.path or (origin_parts.path if is_bare_host else "")
    return f"{parts.scheme}://{parts.netloc}{port}{path}".rstrip("/")


def find_student_address(
    origin: str, listening_address: str | None, entered: str = "", lan_address: str | None = None
) -> StudentAddress:
    """Return the address for students. Raise InputError if `entered`, the teacher's override, is not a web address.

    `origin` is the home page in the teacher's browser, and `lan_address` this machine's address on the local network.
    """
    origin, entered, is_private = origin.rstrip("/"), entered.strip(), is_loopback_only(listening_address)
    is_origin_local = _is_local_host(urlsplit(origin).hostname or "localhost")
    if not entered and is_origin_local and not is_private:
        host = lan_address if _is_local_host(listening_address or "::") else listening_address
        if not host:
            return StudentAddress(origin, "no_network")
        entered = f"[{host}]" if ":" in host else host
    base_url = _complete_url(entered, origin) if entered else origin
    if _is_local_host(urlsplit(base_url).hostname or "localhost"):
        return StudentAddress(base_url, "loopback" if is_private else "local_name")
    # A remote origin on a loopback-only server implies a proxy, which students can use too.
    return StudentAddress(base_url, "elsewhere" if is_private and is_origin_local else "")
