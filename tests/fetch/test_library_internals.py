"""The private members of libraries that webjig relies on. pyproject.toml caps their versions for that reason.

If one of these fails after an upgrade, the module that it names must be adapted before the cap is raised.
"""

import asyncio
import inspect
import ssl

import aiohttp
import stomp
from aiohttp.client_proto import ResponseHandler


def parameters(function):
    return list(inspect.signature(function).parameters)[1:]


def test_aiohttp_for_fetch_http():
    async def check():
        async with aiohttp.ClientSession() as client:
            assert isinstance(client.connector._factory(), ResponseHandler)
            assert client.connector._loop is asyncio.get_running_loop()
        handler = ResponseHandler(asyncio.get_running_loop())
        assert (handler._payload, handler.transport) == (None, None)

    asyncio.run(check())
    assert parameters(aiohttp.TCPConnector._create_connection) == ["req", "traces", "timeout"]
    assert parameters(aiohttp.TCPConnector.connect) == ["req", "traces", "timeout"]
    assert {"set_response_params", "data_received", "read", "force_close", "abort"} <= set(
        dir(ResponseHandler)
    )


def test_ssl_for_fetch_tls():
    connection = ssl.create_default_context().wrap_bio(
        ssl.MemoryBIO(), ssl.MemoryBIO(), server_hostname="a.example"
    )
    assert vars(connection)["_sslobj"].get_unverified_chain() is None


def test_stomp_for_sinks_broker():
    transport = stomp.Connection12().transport
    assert (transport.socket, transport.running) == (None, False)
    assert [
        parameters(getattr(type(transport), name)) for name in ("receive", "disconnect_socket", "transmit")
    ] == [
        [],
        [],
        ["frame"],
    ]
    assert "self.receive()" in inspect.getsource(stomp.transport.BaseTransport)


def test_dateparser_for_language_parsing_dates_translation():
    from dateparser.conf import settings
    from dateparser.languages.loader import default_loader

    german = default_loader.get_locale("de")
    assert german.is_applicable("3 März", strip_timezone=False, settings=settings)
    assert german.translate("3 März", keep_formatting=False, settings=settings) == "3 march"
