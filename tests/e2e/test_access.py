"""Tokens, TLS, and what browsers may send."""

import signal
import ssl
import subprocess

import pytest
from jobs import large, tiny
from service import Client, eventually, refusal

TOKEN, OTHER = "0123456789abcdef", "fedcba9876543210"


@pytest.fixture
def tokens(tmp_path):
    path = tmp_path / "tokens"
    path.write_bytes(f"\ufeff# The farm\r\n\r\n  éclairage\t{TOKEN}  # ours\r\n".encode())
    return path


def test_every_route_with_data_needs_a_token(start_daemon, tokens):
    daemon = start_daemon(token_file=tokens)
    user = Client(daemon.url, TOKEN)
    assert user.wait(user.submit(tiny()))["owner"] == "éclairage"
    for path, operations in user.get("/v1/openapi.json").json()["paths"].items():
        for method in set(operations) - {"parameters"}:
            response = daemon.request(method.upper(), path.replace("{id}", "a"))
            assert response.status == (200 if path in ("/healthz", "/readyz") else 401), path
    for wrong in [TOKEN[:-1], TOKEN + "0", OTHER, " "]:
        response = Client(daemon.url, wrong).get("/v1/jobs")
        assert response.problem(401) and response.headers["WWW-Authenticate"] == "Bearer"
    assert daemon.get("/").status != 401
    assert TOKEN[:-1] not in daemon.log_path.read_text()


def test_sighup_reloads_the_tokens_unless_they_are_broken(start_daemon, tokens):
    daemon = start_daemon(token_file=tokens)
    for text, event in [(OTHER, "tokens_reloaded"), ("a b", "tokens_not_reloaded")]:
        tokens.write_text(text)
        daemon.process.send_signal(signal.SIGHUP)
        eventually(lambda event=event: daemon.events(event))
        Client(daemon.url, TOKEN).get("/v1/jobs").problem(401)
        Client(daemon.url, OTHER).get("/v1/jobs").expect(200)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (b"# nothing\n", "holds no tokens"),
        (b"a short\n", "line 1: a token is 16"),
        (f"a {TOKEN}\nb {TOKEN}".encode(), "line 2: this token is also"),
        (f"a {TOKEN} root".encode(), "admin"),
        (f"a {TOKEN}".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_token_file_stops_the_start(tmp_path, tokens, text, words):
    tokens.write_bytes(text)
    said = refusal(tmp_path / "data", token_file=tokens)
    assert words in said and TOKEN not in said


def test_listening_beyond_loopback_needs_tokens_or_a_flag(tmp_path):
    assert "--allow-anonymous" in refusal(tmp_path / "data", listen="0.0.0.0:0")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:8750", "Origin": "http://[::1]:8750"}, 200),
        ({"Host": "LOCALHOST", "Origin": "http://localhost"}, 200),
        ({"Host": "rebound.example", "Origin": "http://rebound.example"}, 403),
        ({"Host": "127.0.0.1.example"}, 403),
        ({"Host": "localhost.example:80"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_other_sites_are_refused_without_tokens(daemon, headers, status):
    daemon.post("/v1/run", tiny(), headers=headers).expect(status)


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion")
def test_tls_is_version_1_2_or_later(start_daemon, tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    more = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key]
    subprocess.run(make.split() + more, check=True, capture_output=True)
    daemon = start_daemon(tls_cert=cert, tls_key=key)
    assert daemon.url.startswith("https://")

    def client(version):
        context = ssl.create_default_context(cafile=cert)
        context.set_ciphers("ALL:@SECLEVEL=0")
        context.minimum_version = context.maximum_version = version
        return Client(daemon.url, tls=context)

    for version in [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3]:
        assert len(client(version).run(large()).json()["geometry"]["cloud"]["points"]) == 20000
    # The server hangs up or sends an alert; a client that could not even offer 1.1 would say so.
    with pytest.raises(OSError) as refused:
        client(ssl.TLSVersion.TLSv1_1).get("/healthz")
    assert "NO_PROTOCOLS" not in str(refused.value)
    assert "matching pair" in refusal(tmp_path / "other", tls_cert=cert, tls_key=cert)
