"""Servers that speak TLS on loopback, with a certificate made for the occasion."""

import asyncio
import datetime
import ipaddress
import ssl
import threading
from contextlib import contextmanager, suppress

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.processes import free_port


class Certificate:
    """Self-signed, for 127.0.0.1. Clients take `file` as their root."""

    def __init__(self, folder):
        self.file, self.key_file = folder / "server.crt", folder / "server.key"
        key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
        name, day = x509.Name.from_rfc4514_string("CN=127.0.0.1"), datetime.timedelta(days=1)
        address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
        draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        made = draft.add_extension(address, critical=False).sign(key, hashes.SHA256())
        pem, pkcs8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
        self.file.write_bytes(made.public_bytes(pem))
        self.key_file.touch(0o600)
        self.key_file.write_bytes(key.private_bytes(pem, pkcs8, serialization.NoEncryption()))
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.context.load_cert_chain(self.file, self.key_file)


class Mailbox:
    """An SMTP server that takes mail only after STARTTLS and a sign-in."""

    USER, PASSWORD = "mailer@example.test", "a/b+c#d@e"

    def __init__(self, certificate):
        self.letters, port = [], free_port()
        self.url = f"smtp+tls://{self.USER}:{self.PASSWORD}@127.0.0.1:{port}"
        self.server = Controller(
            self,
            hostname="127.0.0.1",
            port=port,
            server_hostname="localhost",
            ready_timeout=60,
            tls_context=certificate.context,
            require_starttls=True,
            auth_required=True,
            authenticator=self._check,
        )

    def __enter__(self):
        self.server.start()
        return self

    def __exit__(self, *error):
        self.server.stop()

    def _check(self, server, session, envelope, mechanism, given):
        is_right = (given.login.decode(), given.password.decode()) == (self.USER, self.PASSWORD)
        return AuthResult(success=is_right, handled=False)

    async def handle_DATA(self, server, session, envelope):
        self.letters.append(envelope)
        return "250 OK"


@contextmanager
def tls_before_postgres(socket_folder, certificate):
    """A port that requires TLS, for the embedded Postgres, which has none."""

    async def copy(source, target):
        with suppress(OSError):
            while data := await source.read(1 << 16):
                target.write(data)
                await target.drain()
        target.close()

    async def serve(client, to_client):
        await client.readexactly(8)  # the request for TLS
        to_client.write(b"S")
        await to_client.start_tls(certificate.context)
        server, to_server = await asyncio.open_unix_connection(f"{socket_folder}/.s.PGSQL.5432")
        await asyncio.gather(copy(client, to_server), copy(server, to_client))

    loop = asyncio.new_event_loop()
    listener = loop.run_until_complete(asyncio.start_server(serve, "127.0.0.1", 0))
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield listener.sockets[0].getsockname()[1]
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        listener.close()
        loop.close()
