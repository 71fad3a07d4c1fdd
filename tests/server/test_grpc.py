import json

import grpc
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory
from rpc import (
    EXAMPLES,
    FLOAT,
    INT32,
    INT64,
    MODELS,
    PREDICTION,
    STRING,
    call,
    connect,
    floats,
    health,
    predict,
    record,
    reload_request,
    tensor,
)
from serving import ARITHMETIC, PATIENCE, add_version, wait_until
from wire import encode, select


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


def test_health_follows_whether_there_is_a_model(start, tmp_path):
    server = start("--model_name=m", f"--model_base_path={tmp_path / 'm'}")
    names = ["", "PredictionService", PREDICTION]
    assert [health(server, name) for name in names] == ["NOT_SERVING"] * 3
    assert health(server, "ModelService") == "SERVING"
    add_version(tmp_path / "m", 1, ARITHMETIC)
    wait_until(lambda: [health(server, name) for name in names] == ["SERVING"] * 3)
    call(server, "HandleReloadConfigRequest", reload_request(), MODELS)
    assert health(server) == "NOT_SERVING"


def reflect(server, requests, version="v1"):
    with connect(server) as channel:
        method = f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo"
        return list(channel.stream_stream(method)(map(encode, requests), timeout=PATIENCE))


@pytest.mark.parametrize("version", ["v1", "v1alpha"])
def test_reflection_lists_services_and_finds_files(server, version):
    requests = [{7: ""}, {4: "no.Such"}, {3: "tensors.proto"}, {4: f"{PREDICTION}.Predict"}]
    services, unknown, by_name, by_symbol = reflect(server, requests, version)
    names = {name.decode() for name in select(services, 6, 1, 1)}
    assert names >= {PREDICTION, MODELS, "grpc.health.v1.Health"}
    assert select(unknown, 7, 1) == [grpc.StatusCode.NOT_FOUND.value[0]]
    assert select(by_name, 4, 1, 2) == [b"tensorflow"]
    assert select(by_symbol, 4, 1, 2)[0] == b"tensorflow.serving"


def call_as_json(server, service, name, request):
    """Knows the messages only by reflection, as grpcurl does."""
    pool = descriptor_pool.DescriptorPool()
    for file in reversed(select(reflect(server, [{4: service}])[0], 4, 1)):
        pool.Add(descriptor_pb2.FileDescriptorProto.FromString(file))
    method = pool.FindServiceByName(service).FindMethodByName(name)
    message = json_format.ParseDict(request, message_factory.GetMessageClass(method.input_type)())
    with connect(server) as channel:
        data = channel.unary_unary(f"/{service}/{name}")(message.SerializeToString(), PATIENCE)
    reply = message_factory.GetMessageClass(method.output_type).FromString(data)
    return json_format.MessageToDict(reply, descriptor_pool=pool)


def test_reflection_is_enough_to_call_every_method(start):
    server = start(ARITHMETIC, "--model_name=m")

    def ask(name, signature="", service=PREDICTION, **members):
        spec = {"name": "m", "version": 1, "signature_name": signature}
        return call_as_json(server, service, name, {"model_spec": spec} | members)

    x = {"dtype": "DT_FLOAT", "tensorShape": {"dim": [{"size": "1"}] * 2}, "floatVal": [2]}
    assert ask("Predict", inputs={"x": x})["outputs"] == {"y": x | {"floatVal": [3]}}
    example = {"features": {"feature": {"x": {"float_list": {"value": [4]}}}}}
    given = {"example_list": {"examples": [example]}}
    regressions = {"regressions": [{"value": 4}]}
    assert ask("Regress", "regress", input=given)["result"] == regressions
    (row,) = ask("Classify", "classify", input=given)["result"]["classifications"]
    assert row["classes"][0] == {"label": "plus", "score": 4}
    spec = {"name": "m", "signature_name": "regress"}
    tasks = [{"model_spec": spec, "method_name": "tensorflow/serving/regress"}]
    reply = call_as_json(server, PREDICTION, "MultiInference", {"tasks": tasks, "input": given})
    assert reply["results"][0]["regressionResult"] == regressions
    reply = ask("GetModelMetadata", metadata_field=["signature_def"])
    assert "serving_default_x:0" in json.dumps(reply["metadata"]["signature_def"]["signatureDef"])

    model = {"name": "m", "base_path": str(ARITHMETIC), "model_platform": "tensorflow"}
    model |= {"model_version_policy": {"all": {}}, "version_labels": {"best": 1}}
    config = {"config": {"model_config_list": {"config": [model]}}}
    assert call_as_json(server, MODELS, "HandleReloadConfigRequest", config) == {"status": {}}
    assert server.call("m/labels/best/metadata")[0] == 200
    (status,) = ask("GetModelStatus", service=MODELS)["model_version_status"]
    assert (status["version"], status["state"]) == ("1", "AVAILABLE")
