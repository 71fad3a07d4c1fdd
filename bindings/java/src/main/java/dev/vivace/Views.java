package dev.vivace;

import java.nio.Buffer;
import java.nio.ByteBuffer;

/** One of a session's tensors as buffers, made once so that asking for them allocates nothing. */
final class Views {
  final Wire.Entry entry;
  private final ByteBuffer bytes;
  private final Buffer typed;

  Views(Wire.Entry entry) {
    this.entry = entry;
    bytes = entry.data();
    switch (entry.dtype) {
      case FLOAT32:
        typed = bytes.asFloatBuffer();
        break;
      case INT32:
        typed = bytes.asIntBuffer();
        break;
      case INT64:
        typed = bytes.asLongBuffer();
        break;
      default:
        typed = bytes;
    }
  }

  ByteBuffer bytes() {
    return bytes.clear();
  }

  Buffer as(DType dtype) {
    if (dtype != entry.dtype) {
      throw new InputException("this tensor is " + entry.dtype + ", not " + dtype);
    }
    return typed.clear();
  }
}
