import pytest

from explorer.server import nginx
from explorer.server.errors import StartupError


def test_a_missing_nginx_is_explained(monkeypatch):
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    with pytest.raises(StartupError, match="apt-get install nginx"):
        nginx.find_program()
