import socket

import pytest

from examples import hosting


def test_a_port_that_is_taken_is_named_and_nothing_claims_to_listen(monkeypatch, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setattr(hosting, "PORT", taken.getsockname()[1])
        with pytest.raises(SystemExit, match=f"Cannot listen on 127.0.0.1:{hosting.PORT}"):
            hosting.main()
    assert capsys.readouterr().out == ""
