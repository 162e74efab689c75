import pytest

from explorer.core.errors import InputError
from explorer.lectures.qr_panel import MAX_QR_BYTES, encode_qr_image
from explorer.lectures.student_address import StudentAddress, find_student_address


@pytest.mark.parametrize(
    ("origin", "listening_address", "entered", "base_url", "warning_code"),
    [
        ("http://localhost:8501/", "127.0.0.1", "", "http://localhost:8501", "loopback"),
        ("http://[::1]:8501", "::1", "", "http://[::1]:8501", "loopback"),
        ("http://0.0.0.0:8501", "0.0.0.0", "", "http://0.0.0.0:8501", "no_network"),
        ("http://127.0.0.1:8501", None, "localhost", "http://localhost:8501", "local_name"),
        ("http://localhost:8501/bayes", "0.0.0.0", " 192.0.2.7 ", "http://192.0.2.7:8501/bayes", ""),
        ("http://localhost:8501", "127.0.0.1", "192.0.2.7:80", "http://192.0.2.7:80", "elsewhere"),
        ("http://localhost:8501", "0.0.0.0", "https://example.edu/b/", "https://example.edu/b", ""),
        ("http://192.0.2.7:8501", "0.0.0.0", "", "http://192.0.2.7:8501", ""),
        ("https://example.edu/bayes", "127.0.0.1", "", "https://example.edu/bayes", ""),
    ],
)
def test_an_unreachable_address_gets_a_warning(origin, listening_address, entered, base_url, warning_code):
    assert find_student_address(origin, listening_address, entered) == StudentAddress(base_url, warning_code)


@pytest.mark.parametrize(
    ("origin", "listening_address", "entered", "base_url"),
    [
        ("http://localhost:8502/bayes", "0.0.0.0", "", "http://192.0.2.7:8502/bayes"),
        ("http://127.0.0.1:8501", None, "", "http://192.0.2.7:8501"),
        ("http://localhost:8501", "fd00::2", "", "http://[fd00::2]:8501"),
        ("http://localhost:8501", "0.0.0.0", "192.0.2.9", "http://192.0.2.9:8501"),
        ("https://example.edu", "0.0.0.0", "", "https://example.edu"),
        ("http://localhost:8501", "127.0.0.1", "", "http://localhost:8501"),
    ],
)
def test_the_lan_address_replaces_localhost_when_shared(origin, listening_address, entered, base_url):
    assert find_student_address(origin, listening_address, entered, "192.0.2.7").base_url == base_url


@pytest.mark.parametrize("entered", ["ftp://example.edu", "my laptop", "host:port", "http://["])
def test_an_entered_address_must_be_a_web_address(entered):
    with pytest.raises(InputError, match="not_address"):
        find_student_address("http://localhost:8501", "0.0.0.0", entered)


def test_the_longest_link_has_a_code_and_a_longer_one_a_message():
    assert encode_qr_image("a" * MAX_QR_BYTES).startswith("data:image/svg+xml")
    with pytest.raises(InputError, match="too_long_for_code"):
        encode_qr_image("a" * (MAX_QR_BYTES + 1))
