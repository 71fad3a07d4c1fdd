"""Ways to call a server over gRPC, and the messages that they take."""

import struct

import grpc
from serving import PATIENCE
from wire import encode, select

FLOAT, INT32, STRING, INT64 = 1, 3, 7, 9
PREDICTION = "tensorflow.serving.PredictionService"
MODELS = "tensorflow.serving.ModelService"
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


def health(server, service=""):
    (status,) = select(call(server, "Check", {1: service}, "grpc.health.v1.Health"), 1)
    return {1: "SERVING", 2: "NOT_SERVING"}[status]


def reload_request(**paths):
    return {1: {1: {1: [{1: name, 2: str(path), 4: "tensorflow"} for name, path in paths.items()]}}}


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
