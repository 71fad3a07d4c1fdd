"""Object stores that misbehave, and the ways to prove who asks, against a stand-in."""

import base64
import hashlib
import json
import subprocess
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from serving import DOUBLING, wait_until
from stores import StandIn, environment, files_of

FILES = {f"m/1/{name}": contents for name, contents in files_of(DOUBLING).items()}
ROLE = {"AccessKeyId": "role-id", "SecretAccessKey": "role-secret", "Token": "role-token"}
IDENTITY = (
    "<R><Result><Credentials><AccessKeyId>role-id</AccessKeyId><SecretAccessKey>s</SecretAccessKey>"
    "<SessionToken>role-token</SessionToken></Credentials></Result></R>"
)
SERVICES = {
    "/latest/api/token": "session",
    "/latest/meta-data/iam/security-credentials/": "server\n",
    "/latest/meta-data/iam/security-credentials/server": json.dumps(ROLE),
    "/container": json.dumps(ROLE),
    "/sts": IDENTITY,
    "/oauth": '{"access_token": "granted"}',
    "/computeMetadata/v1/instance/service-accounts/default/token": '{"access_token": "granted"}',
}


def etag(contents):
    return f'"{hashlib.md5(contents).hexdigest()}"'


def bucket(request, files=FILES):
    url = urlsplit(request.path)
    if url.path in SERVICES:
        return 200, {}, SERVICES[url.path]
    if not url.query:
        contents = files[unquote(url.path).removeprefix("/b/")]
        return 200, {"ETag": etag(contents)}, contents
    items = "<CommonPrefixes><Prefix>m/1/</Prefix></CommonPrefixes>"
    if "delimiter" not in url.query:
        items = "".join(
            f"<Contents><Key>{key}</Key><Size>{len(x)}</Size><ETag>{etag(x)}</ETag></Contents>"
            for key, x in files.items()
        )
    return 200, {}, f"<ListBucketResult>{items}</ListBucketResult>"


@pytest.fixture
def serve(start, tmp_path):
    def serve_one(store, scheme="s3", until="gRPC is on", **variables):
        own = {"S3_ENDPOINT": store.url, "STORAGE_EMULATOR_HOST": store.url} | variables
        return start(f"{scheme}://b/m", environment=environment(tmp_path, **own), until=until)

    return serve_one


def is_download(request):
    return request.path.endswith("saved_model.pb")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda headers, body: (200, headers, body[:-1] + b"?"),
        lambda headers, body: (200, headers | {"Content-Length": len(body)}, body[:50]),
        lambda headers, body: (200, {}, body + b"more"),
        lambda headers, body: (200, {"x-goog-hash": "crc32c=AAAAAA=="}, body),
        lambda headers, body: (503, {}, "<Error><Code>SlowDown</Code></Error>"),
    ],
)
def test_a_bad_download_is_never_loaded_and_is_tried_until_it_is_good(serve, spoil):
    def answer(request):
        status, headers, body = bucket(request)
        spoiled = is_download(request) and sum(map(is_download, store.requests)) <= 4
        return spoil(headers, body) if spoiled else (status, headers, body)

    with StandIn(answer) as store:
        server = serve(store)
        wait_until(lambda: server.states() == {1: "AVAILABLE"})
        assert sum(map(is_download, store.requests)) == 5
        assert "failed to load" not in server.log.read_text()


def test_a_crc_that_agrees_counts_for_more_than_the_etag(serve):
    def crc32c(data):
        crc = 0xFFFFFFFF
        for byte in data:
            crc ^= byte
            for _ in range(8):
                crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
        return base64.b64encode((crc ^ 0xFFFFFFFF).to_bytes(4, "big")).decode()

    def answer(request):
        status, headers, body = bucket(request)
        if headers:
            headers = {"ETag": etag(b""), "x-goog-hash": f"md5=x, crc32c={crc32c(body)}"}
        return status, headers, body

    with StandIn(answer) as store:
        assert serve(store, "gs").states() == {1: "AVAILABLE"}


@pytest.mark.parametrize(
    "outage",
    [
        (500, {}, ""),
        (403, {}, "<Error><Code>AccessDenied</Code></Error>"),
        (200, {}, "<html>Sign in</html>"),
        (200, {}, "<ListBucketResult><Contents><Key>m/2"),
        (200, {}, "<ListBucketResult></ListBucketResult>"),
    ],
)
def test_an_outage_unloads_nothing(serve, outage):
    with StandIn(bucket) as store:
        server = serve(store)
        store.answer, before = lambda _: outage, len(store.requests)
        wait_until(lambda: len(store.requests) > before + 6)
        assert server.states() == {1: "AVAILABLE"}


def test_a_key_cannot_lead_out_of_the_download_folder(serve, tmp_path):
    with StandIn(bucket) as store:
        server = serve(store)
        store.answer = lambda request: bucket(request, FILES | {"m/1/../../escaped": b"x"})
        wait_until(lambda: "is no name for a file" in server.log.read_text())
    assert list(tmp_path.rglob("escaped")) == []


def test_the_region_that_the_store_names_is_taken(serve):
    def answer(request):
        if "/eu-west-3/s3/" in request.headers["Authorization"]:
            return bucket(request)
        return 301, {"x-amz-bucket-region": "eu-west-3"}, ""

    with StandIn(answer) as store:
        server = serve(store, AWS_ACCESS_KEY_ID="id", AWS_SECRET_ACCESS_KEY="secret")
        assert server.states() == {1: "AVAILABLE"}


@pytest.mark.parametrize("source", ["profile", "identity", "container", "instance"])
def test_amazon_credentials_are_found(serve, tmp_path, source):
    (tmp_path / "token").write_text("a.b+c\n")
    (tmp_path / "keys").write_text(
        "[default]\naws_access_key_id=other\n\n# Ours.\n[a.b]\naws_access_key_id = role-id\n"
        "aws_secret_access_key = s\naws_session_token = role-token\n"
    )
    with StandIn(bucket) as store:
        variables = {
            "profile": {"AWS_SHARED_CREDENTIALS_FILE": f"{tmp_path}/keys", "AWS_PROFILE": "a.b"},
            "identity": {
                "AWS_WEB_IDENTITY_TOKEN_FILE": f"{tmp_path}/token",
                "AWS_ENDPOINT_URL_STS": f"{store.url}/sts",
            },
            "container": {"AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{store.url}/container"},
            "instance": {
                "AWS_EC2_METADATA_SERVICE_ENDPOINT": store.url,
                "AWS_EC2_METADATA_DISABLED": None,
            },
        }
        assert serve(store, **variables[source]).states() == {1: "AVAILABLE"}
    headers = next(filter(is_download, store.requests)).headers
    assert "Credential=role-id/" in headers["Authorization"]
    assert headers["x-amz-security-token"] == "role-token"
    if source == "identity":
        assert parse_qs(store.requests[0].form)["WebIdentityToken"] == ["a.b+c"]


@pytest.mark.parametrize("source", ["account", "user", "instance"])
def test_google_credentials_are_found(serve, tmp_path, source):
    key = subprocess.check_output(["openssl", "genrsa", "2048"], text=True)
    with StandIn(bucket) as store:
        account = {"client_email": "server@example.org", "private_key": key}
        user = {"client_id": "i", "client_secret": "s", "refresh_token": "1//r"}
        own = (account if source == "account" else user) | {"token_uri": f"{store.url}/oauth"}
        (tmp_path / "google.json").write_text(json.dumps(own))
        variables = {"GOOGLE_APPLICATION_CREDENTIALS": f"{tmp_path}/google.json"}
        if source == "instance":
            variables = {"GCE_METADATA_HOST": store.address, "NO_GCE_CHECK": None}
        assert serve(store, "gs", **variables).states() == {1: "AVAILABLE"}
    assert next(filter(is_download, store.requests)).headers["Authorization"] == "Bearer granted"
    form = parse_qs(store.requests[0].form)
    if source == "user":
        assert form["refresh_token"] == ["1//r"]
    if source == "account":
        signed, _, signature = form["assertion"][0].rpartition(".")
        (tmp_path / "key").write_text(key)
        command = ["openssl", "dgst", "-sha256", "-sign", tmp_path / "key"]
        expected = subprocess.check_output(command, input=signed.encode())
        assert base64.urlsafe_b64decode(signature + "==") == expected
        claim = json.loads(base64.urlsafe_b64decode(signed.split(".")[1] + "=="))
        assert (claim["iss"], claim["aud"]) == ("server@example.org", own["token_uri"])
