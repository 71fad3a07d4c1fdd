package dev.vivace;

/** The type of a tensor's elements, in the order of the C interface's vivace_dtype. */
public enum DType {
  BOOL(1),
  INT8(1),
  UINT8(1),
  INT16(2),
  UINT16(2),
  INT32(4),
  UINT32(4),
  INT64(8),
  UINT64(8),
  FLOAT16(2),
  BFLOAT16(2),
  FLOAT32(4),
  FLOAT64(8),
  COMPLEX64(8),
  STRING(0);

  static final DType[] ALL = values();

  /** Bytes for each element. */
  final int size;

  DType(int size) {
    this.size = size;
  }
}
