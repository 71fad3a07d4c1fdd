import base64
import gzip
import json

import numpy as np
import pytest
from serving import ARITHMETIC, FIXTURES, MLP, metrics


def b64(data):
    return {"b64": base64.b64encode(data).decode()}


@pytest.mark.parametrize(
    ("signature", "form", "given", "expected"),
    [
        ("", "instances", [[1.0], [2], [5e0]], [[2.5], [3.0], [4.5]]),
        ("", "instances", [{"x": [1]}, {"x": [2]}], [[2.5], [3.0]]),
        ("", "inputs", [[1], [2]], [[2.5], [3.0]]),
        ("", "inputs", {"other": {"a": ["]"]}, "x": [[1]]}, [[2.5]]),
        # Shapes that the signature does not declare.
        ("", "instances", [1.0, 2.0, 5.0], [2.5, 3.0, 4.5]),
        ("", "inputs", [[[2, 4], [6, 8]]], [[[3.0, 4.0], [5.0, 6.0]]]),
        ("", "inputs", 2, 3.0),
        (
            "text",
            "instances",
            ['é"\n', b64(b"\xfb\xff")],
            [
                {"length": 4, "same_bytes": b64('é"\n'.encode())},
                {"length": 2, "same_bytes": b64(b"\xfb\xff")},
            ],
        ),
        (
            "echo",
            "inputs",
            {"real": [0.25], "whole": [2**63 - 1], "flag": [True]},
            {"real": [0.25], "whole": [2**63 - 1], "flag": [True]},
        ),
        ("ragged", "instances", [[1, 2, 3], [], [4]], [6, 0, 4]),
        ("ragged", "inputs", [[], []], [0, 0]),
        ("ragged", "inputs", {"ids": [[1], [2, 3]]}, [1, 5]),
        ("ragged", "inputs", {"ids": [1, 2, 3], "ids_1": [0, 1, 3]}, [1, 5]),
    ],
)
def test_predict(server, signature, form, given, expected):
    key = "predictions" if form == "instances" else "outputs"
    assert server.call("m:predict", {form: given, "signature_name": signature}) == (
        200,
        {key: expected},
    )


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/V1/Models/m/VERSIONS/123:predict", b'{"inputs": [[2]]}'),
        ("/v1/models/m:predict", b'\xef\xbb\xbf{"inputs": [[2]]}'),
        ("/v1/models/m:predict", b'{"inputs": [[2]], "inputs": [[4]]}'),
        ("/v1/models/m:predict", b'{"signature_name": "", "signature_name": 1, "inputs": [[2]]}'),
    ],
)
def test_what_tensorflow_serving_lets_pass(server, path, body):
    assert server.send("POST", path, body) == (200, '{"outputs": [[3.0]]}\n')


def test_base64_may_have_spaces_and_lack_its_padding(server):
    reply = server.call("m:predict", {"signature_name": "text", "inputs": [{"b64": "YW Jj\tZA"}]})
    assert reply[1]["outputs"]["same_bytes"] == [b64(b"abcd")]


def test_long_lists_keep_every_number(server):
    whole = [0, -1, 10**17, -(10**18), 2**63 - 1, -(2**63), *range(-100, 100)]
    given = {"real": [n / 4 for n in range(-100, 100)], "whole": whole, "flag": []}
    assert server.call("m:predict", {"signature_name": "echo", "inputs": given})[1] == {
        "outputs": given
    }


@pytest.mark.parametrize("word", ["2147483648", "1.5", "1e2", "-", "", "[1]", "1 1", "9" * 30])
def test_a_bad_number_within_a_list_is_refused(server, word):
    body = '{"signature_name": "square", "inputs": [1, 1, %s, 1, 1]}'
    assert server.send("POST", "/v1/models/m:predict", body % word)[0] == 400


def test_floats_are_written_as_tensorflow_serving_writes_them(server):
    numbers = "9e+06, 999999.0, 0.0003, 3e-05, 555557.5, 0.333333343, NaN, -Infinity"
    body = '{"signature_name": "echo", "inputs": {"whole": [], "flag": [], "real": [%s, 1e39]}}'
    _, reply = server.send("POST", "/v1/models/m:predict", body % numbers)
    assert f'"real": [{numbers}, Infinity]' in reply


def test_classify_and_regress_give_examples_their_context(server):
    body = {"context": {"x": 4.0, "other": ["a"]}, "examples": [{"x": [1.0]}, {"n": [1, True]}]}
    assert server.call("m:regress", body | {"signature_name": "regress"})[1] == {
        "results": [2.5, 4.0]
    }
    assert server.call("m:classify", body | {"signature_name": "classify"})[1] == {
        "results": [[["plus", 1.0], ["minus", -1.0]], [["plus", 4.0], ["minus", -4.0]]]
    }


def test_status_and_metadata(server):
    fine = {"error_code": "OK", "error_message": ""}
    assert server.call("m/versions/123")[1] == {
        "model_version_status": [{"version": "123", "state": "AVAILABLE", "status": fine}]
    }
    reply = server.call("%6d/metadata")[1]
    assert reply["model_spec"] == {"name": "m", "signature_name": "", "version": "123"}
    signature = reply["metadata"]["signature_def"]["signature_def"]["serving_default"]
    assert signature["method_name"] == "tensorflow/serving/predict"
    dims = [{"size": "-1", "name": ""}, {"size": "1", "name": ""}]
    assert signature["inputs"]["x"] == {
        "dtype": "DT_FLOAT",
        "tensor_shape": {"dim": dims, "unknown_rank": False},
        "name": "serving_default_x:0",
    }


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("/n:predict", "{}", 404, "Servable not found for request: Latest(n)"),
        ("/m/versions/2:predict", "{}", 404, "Servable not found for request: Specific(m, 2)"),
        ("/m/labels/L:predict", "{}", 400, "Unrecognized servable version label: L"),
        ("/n", None, 404, "Could not find any versions of model n"),
        ("/m/versions/2", None, 404, "Could not find version 2 of model m"),
        ("", None, 400, "Missing model name in request."),
        ("/m:predict", None, 400, "Malformed request: GET /v1/models/m:predict"),
        ("/m/versions/", None, 400, "Malformed request"),
        ("/m:predict", "", 400, "JSON Parse error: The document is empty"),
        ("/m:predict", '{"inputs": [[1],]}', 400, "JSON Parse error"),
        ("/m:predict", '{"inputs": [[1]', 400, "JSON Parse error"),
        ("/m:predict", '{"inputs": "\\', 400, "JSON Parse error"),
        ("/m:predict", '{"inputs": ' + "[" * 1000, 400, "nested over 32 deep"),
        ("/m:predict", '{"inputs": ' + "[" * 9 + "]" * 9 + "}", 400, "unexpected level"),
        ("/m:predict", "[1]", 400, "Is not object"),
        ("/m:predict", "{}", 400, "Missing 'inputs' or 'instances' key"),
        ("/m:predict", '{"inputs": 1, "instances": [1]}', 400, "not both"),
        ("/m:predict", '{"signature_name": "s"}', 400, 'Serving signature name: "s" not found'),
        ("/m:predict", '{"instances": []}', 400, "No values"),
        ("/m:predict", '{"instances": [[1], [1, 2]]}', 400, "unexpected size"),
        ("/m:predict", '{"instances": [[], 1]}', 400, "incorrect level"),
        ("/m:predict", '{"instances": [1, []]}', 400, "unexpected level"),
        ("/m:predict", '{"instances": [["1"]]}', 400, "not of expected type"),
        ("/m:predict", '{"instances": [{"z": 1}]}', 400, "does not have named input: z"),
        ("/m:predict", '{"instances": [{"x": 1}, {}]}', 400, 'must have the key "x"'),
        ("/m:predict", '{"inputs": {}}', 400, "Missing named input: x"),
        ("/m:predict", '{"signature_name": "square", "inputs": [1.0]}', 400, "expected type"),
        ("/m:predict", '{"signature_name": "echo", "inputs": [1]}', 400, "has 3 inputs"),
        ("/m:predict", '{"signature_name": "ragged", "inputs": [1]}', 400, "incorrect level"),
        ("/m:predict", '{"signature_name": "text", "inputs": [{"b64": "*"}]}', 400, "base64"),
        ("/m:regress", '{"examples": [{"x": 1.0}]}', 400, "does not take tf.Example"),
        ("/m:regress", '{"examples": [{"x": [1, 2.0]}]}', 400, "more than one type"),
        ("/m:regress", '{"examples": [{"x": null}]}', 400, "cannot be the value"),
        ("/m:regress", '{"signature_name": "classify", "examples": [{"x": 1.0}]}', 400, "needs"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_errors(server, path, body, status, message):
    found, reply = server.send("GET" if body is None else "POST", "/v1/models" + path, body)
    assert found == status
    assert message in json.loads(reply)["error"]


def test_large_chunked_and_gzipped_bodies(server):
    body = json.dumps({"instances": [[2]] * 500_000}).encode()
    expected = (200, json.dumps({"predictions": [[3.0]] * 500_000}) + "\n")
    path = "/v1/models/m:predict"
    assert server.send("POST", path, iter([body[:7], body[7:]])) == expected
    assert server.send("POST", path, gzip.compress(body), {"Content-Encoding": "gzip"}) == expected
    assert server.send("POST", path, b"plain", {"Content-Encoding": "gzip"})[0] == 400


def test_pipelined_requests_and_expect_continue(server):
    head = b"POST /v1/models/m:predict HTTP/1.1\r\nContent-Length: 16\r\n"
    with server.socket() as client:
        client.sendall(head + b"Expect: 100-continue\r\n\r\n")
        assert client.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        client.sendall(b'{"inputs":[[2]]}' + head + b'Connection: close\r\n\r\n{"inputs":[[4]]}')
        replies = client.makefile("rb").read()
    assert replies.index(b"[[3.0]]") < replies.index(b"[[4.0]]")


def test_a_model_file_is_served_under_its_name(start):
    arrays = np.load(FIXTURES / "api" / "arrays.npz")
    server = start(MLP)
    _, reply = server.call("mlp:predict", {"instances": arrays["mlp.x0"].tolist()})
    np.testing.assert_allclose(reply["predictions"], arrays["mlp.y"], atol=1e-5)
    signatures = server.call("mlp/metadata")[1]["metadata"]["signature_def"]["signature_def"]
    assert list(signatures["serving_default"]["inputs"]) == ["features"]


def test_a_tflite_file_has_the_signature_in_its_metadata(start):
    server = start(FIXTURES / "tflite" / "serving.tflite")
    assert server.call("serving:predict", {"inputs": {"x": [-3]}})[1] == {"outputs": [3.0]}


def test_metrics_and_cors(start, tmp_path):
    flags = [metrics(tmp_path), "--rest_api_enable_cors_support"]
    server = start(ARITHMETIC, "--model_name", "m", *flags)
    for given in ([[1]], [[2]], "wrong"):
        server.call("m:predict", {"inputs": given})
    text = server.send("GET", "/metrics")[1]
    for line in [
        'request_count{model_name="m",status="OK"} 2',
        'request_count{model_name="m",status="INVALID_ARGUMENT"} 1',
        'request_latency_bucket{model_name="m",API="predict",entrypoint="REST",le="+Inf"} 2',
        'runtime_latency_count{model_name="m",API="Predict",runtime="TF1"} 2',
    ]:
        assert f"\n:tensorflow:serving:{line}\n" in text

    connection = server.connect()
    connection.request("OPTIONS", "/v1/models/m:predict", headers={"Origin": "http://localhost"})
    response = connection.getresponse()
    assert (response.status, response.getheader("Access-Control-Allow-Origin")) == (200, "*")
    connection.close()
