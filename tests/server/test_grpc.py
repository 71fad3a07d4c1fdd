import struct

import grpc
import pytest
from serving import ARITHMETIC, PATIENCE, add_version
from wire import encode, select

FLOAT, INT32, STRING, INT64 = 1, 3, 7, 9
PREDICTION = "tensorflow.serving.PredictionService"
EXAMPLES = {1: {1: [{1: {1: {1: "x", 2: {2: {1: x}}}}} for x in (1.0, 4.0)]}}


def connect(server):
    return grpc.insecure_channel(f"127.0.0.1:{server.grpc_port}", [("grpc.enable_http_proxy", 0)])


def call(server, method, request, service=PREDICTION):
    with connect(server) as channel:
        return channel.unary_unary(f"/{service}/{method}")(encode(request), timeout=PATIENCE)


def tensor(dtype, shape, values):
    return {1: dtype, 2: {2: [{1: size} for size in shape]}} | values


def predict(signature="", **inputs):
    return {1: {1: "m", 3: signature}, 2: [{1: name, 2: value} for name, value in inputs.items()]}


def floats(*values):
    return struct.pack(f"<{len(values)}f", *values)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({5: [1.0, 2.0, 5.0]}, floats(2.5, 3, 4.5)),
        ({4: floats(1, 2, 5)}, floats(2.5, 3, 4.5)),
        ({5: floats(1, 2)}, floats(2.5, 3, 3)),
        ({}, floats(2, 2, 2)),
    ],
)
def test_predict_takes_each_encoding_of_a_tensor(server, values, expected):
    reply = call(server, "Predict", predict(x=tensor(FLOAT, [3, 1], values)))
    assert select(reply, 1) == [encode({1: "y", 2: tensor(FLOAT, [3, 1], {5: expected})})]
    assert select(reply, 2) == [encode({1: "m", 2: {1: 123}, 3: "serving_default"})]


def test_strings_ragged_parts_and_the_output_filter(server):
    request = predict("text", text=tensor(STRING, [3], {8: ["a", "bcd"]})) | {3: "length"}
    assert select(call(server, "Predict", request), 1, 2) == [
        encode(tensor(INT32, [3], {7: b"\1\3\3"}))
    ]
    values, splits = tensor(INT64, [3], {10: [1, 2, 3]}), tensor(INT64, [3], {10: [0, 1, 3]})
    reply = call(server, "Predict", predict("ragged", ids=values, ids_1=splits))
    assert select(reply, 1, 2, 10) == [b"\1\5"]


def test_an_input_that_is_left_out_takes_its_default(server):
    x, two = tensor(FLOAT, [1], {5: 5.0}), tensor(FLOAT, [], {5: 2.0})
    assert select(call(server, "Predict", predict("scale", x=x)), 1, 2, 5) == [floats(15)]
    assert select(call(server, "Predict", predict("scale", x=x, factor=two)), 1, 2, 5) == [
        floats(10)
    ]
    with pytest.raises(grpc.RpcError, match="alias not found in signature: facter"):
        call(server, "Predict", predict("scale", x=x, facter=two))
    for form, given, reply in [
        ("inputs", {"x": [5]}, "outputs"),
        ("instances", [{"x": 5}], "predictions"),
    ]:
        assert server.call("m:predict", {"signature_name": "scale", form: given})[1] == {
            reply: [15]
        }


def test_classify_regress_and_both_at_once(server):
    regress, classify = {1: "m", 3: "regress"}, {1: "m", 3: "classify"}
    assert select(call(server, "Regress", {1: regress, 2: EXAMPLES}), 1, 1, 1) == [2.5, 4]
    reply = call(server, "Classify", {1: classify, 2: EXAMPLES})
    assert select(reply, 1, 1, 1, 1) == [b"plus", b"minus"] * 2
    tasks = [{1: spec, 2: f"tensorflow/serving/{spec[3]}"} for spec in (regress, classify)]
    reply = call(server, "MultiInference", {1: tasks, 2: EXAMPLES})
    assert select(reply, 1, 3, 1, 1) == [2.5, 4]
    assert select(reply, 1, 2, 1, 1, 2) == [1, -1, 4, -4]


def test_metadata_status_and_health(server):
    reply = call(server, "GetModelMetadata", {1: {1: "m"}, 2: "signature_def"})
    assert b"serving_default" in select(reply, 2, 2, 2, 1, 1)
    reply = call(server, "GetModelStatus", {1: {1: "m"}}, "tensorflow.serving.ModelService")
    assert (select(reply, 1, 1), select(reply, 1, 2)) == ([123], [30])
    assert select(call(server, "Check", {}, "grpc.health.v1.Health"), 1) == [1]


@pytest.mark.parametrize(
    ("request_", "code", "message"),
    [
        ({}, "INVALID_ARGUMENT", "Missing ModelSpec"),
        ({1: b"\xff"}, "INVALID_ARGUMENT", "damaged"),
        ({1: {1: "m", 2: {}}}, "NOT_FOUND", "Specific(m, 0)"),
        (predict("s"), "FAILED_PRECONDITION", 'Serving signature key "s" not found.'),
        (predict(), "INVALID_ARGUMENT", "input size does not match signature"),
        (predict(z={1: FLOAT}), "INVALID_ARGUMENT", 'input "x" is missing'),
        (predict(x={1: INT32}), "INVALID_ARGUMENT", "to be float32 but int32 is provided"),
        (predict(x=tensor(FLOAT, [2], {4: b"1"})), "INVALID_ARGUMENT", "tensor parsing error: x"),
        (predict(x=tensor(FLOAT, [-1], {})), "INVALID_ARGUMENT", "tensor parsing error: x"),
        (predict(x=tensor(FLOAT, [2**40], {})), "RESOURCE_EXHAUSTED", "over the limit"),
        (predict(x={1: FLOAT}) | {3: "z"}, "INVALID_ARGUMENT", "alias not found"),
    ],
)
def test_errors(server, request_, code, message):
    with pytest.raises(grpc.RpcError) as caught:
        call(server, "Predict", request_)
    assert caught.value.code().name == code
    assert message in caught.value.details()


def test_reloading_the_config_replaces_the_models(start, tmp_path):
    server = start(ARITHMETIC)
    add_version(tmp_path / "m", 7, ARITHMETIC)

    def reload(version):
        model = {1: "m", 2: str(tmp_path / "m"), 4: "tensorflow", 8: {1: "best", 2: version}}
        request = {1: {1: {1: model}}}
        call(server, "HandleReloadConfigRequest", request, "tensorflow.serving.ModelService")

    reload(7)
    assert (server.states("serving"), server.states("m")) == ({}, {7: "AVAILABLE"})
    with pytest.raises(grpc.RpcError, match="FAILED_PRECONDITION"):
        reload(8)
    assert server.call("m/labels/best:predict", {"inputs": [[2]]})[1] == {"outputs": [[3.0]]}


def record(message):
    """Returns a TFRecord's record."""

    def checked(data):
        crc = 2**32 - 1
        for byte in data:
            crc ^= byte
            for _ in range(8):
                crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
        crc ^= 2**32 - 1
        return data + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)

    return checked(struct.pack("<Q", len(encode(message)))) + checked(encode(message))


WARMUP = record({6: {1: predict(x=tensor(FLOAT, [3, 1], {}))}})
WARMUP += record({3: {1: {1: {3: "regress"}, 2: EXAMPLES}}})
WARMUP += record({4: {1: {1: {1: {3: "classify"}, 2: "tensorflow/serving/classify"}, 2: EXAMPLES}}})


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (WARMUP, ""),
        (WARMUP[:-1] + b"?", "record 3: a checksum is wrong"),
        (record({6: {1: predict("square", index=tensor(INT32, [1], {7: 99}))}}), "record 1: "),
        (record({5: {}}), "not a Predict"),
    ],
    ids=["sound", "damaged", "failing", "session run"],
)
def test_a_version_goes_live_only_if_its_warmup_file_runs(start, tmp_path, contents, message):
    add_version(tmp_path / "m", 1, ARITHMETIC)
    extra = add_version(tmp_path / "m", 2, ARITHMETIC) / "assets.extra"
    extra.mkdir()
    (extra / "tf_serving_warmup_requests").write_bytes(contents)
    server = start("--model_name=m", f"--model_base_path={tmp_path / 'm'}")
    newest = server.call("m")[1]["model_version_status"][0]
    assert newest["state"] == ("END" if message else "AVAILABLE")
    assert message in newest["status"]["error_message"]


def test_sigterm_finishes_a_call_that_is_waiting(start, tmp_path):
    (tmp_path / "batching").write_text("batch_timeout_micros { value: 500000 }")
    flags = ["--enable_batching", f"--batching_parameters_file={tmp_path}/batching"]
    server = start(ARITHMETIC, "--model_name=m", *flags)
    with connect(server) as channel:
        waiting = channel.unary_unary(f"/{PREDICTION}/Predict").future(
            encode(predict(x=tensor(FLOAT, [1, 1], {5: 2.0})))
        )
        # An answer on the same connection shows that the first call has arrived.
        channel.unary_unary("/grpc.health.v1.Health/Check")(b"", timeout=PATIENCE)
        server.process.terminate()
        assert select(waiting.result(PATIENCE), 1, 2, 5) == [floats(3)]
