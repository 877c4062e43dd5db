from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from esfis.core import Caller, Store
from tests.gateway.serving import Served


@pytest.fixture
def owner(home):
    """The user's own store, on the gateway's computer."""
    with Store() as store:
        yield store


@pytest.fixture
def key(owner):
    return owner.add_key("agent")


@pytest.fixture
def gateway(key):
    with Served() as served:
        yield served


@pytest.fixture
def api(gateway, key):
    return gateway.client(key)


@pytest.fixture
def clone(home):
    def create(path, remote):
        (home / path / ".git").mkdir(parents=True)
        (home / path / ".git/config").write_text(f'[remote "origin"]\n\turl = {remote}\n')
        return Caller(folder=home / path)

    return create


@pytest.fixture
def certificate(home):
    """One PEM file, with a self-signed certificate for 127.0.0.1 and its key."""
    private, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=esfis")
    start, end = now - timedelta(1), now + timedelta(1)
    signed = (
        x509.CertificateBuilder(name, name, private.public_key(), 1, start, end)
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False
        )
        .sign(private, hashes.SHA256())
    )
    secret = private.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    (home / "gateway.pem").write_bytes(signed.public_bytes(Encoding.PEM) + secret)
    return str(home / "gateway.pem")
