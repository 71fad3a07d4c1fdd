package dev.vivace;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Dense tensors, one after another in a direct buffer, so that any number cross into native code in
 * one call. Each is 64-bit words: dtype, rank, the sizes, the number of bytes; for strings, their
 * offsets; and then the bytes, padded to a whole word.
 */
final class Wire {
  /** Up to this many elements, a loop is quicker than making a view to copy through. */
  private static final int FEW = 16;

  private Wire() {}

  static ByteBuffer allocate(long size) {
    if (size > Integer.MAX_VALUE - 128) {
      throw new InputException("tensors of " + size + " bytes are too many for one call from Java");
    }
    ByteBuffer buffer = ByteBuffer.allocateDirect((int) size + 128).alignedSlice(64);
    return buffer.order(ByteOrder.LITTLE_ENDIAN);
  }

  private static long dataSize(Tensor tensor) {
    if (tensor.dtype != DType.STRING) {
      int width = tensor.values instanceof byte[] ? 1 : tensor.dtype.size;
      return (long) Array.getLength(tensor.values) * width;
    }
    long size = 0;
    for (byte[] text : (byte[][]) tensor.values) {
      size += text.length;
    }
    return size;
  }

  /** Returns at least the bytes that {@link #write} takes. */
  static long sizeOf(Tensor tensor) {
    long size = 8L * (tensor.shape.length + 4) + dataSize(tensor);
    if (tensor.dtype == DType.STRING) {
      size += 8L * (((byte[][]) tensor.values).length + 1);
    }
    for (long[] splits : tensor.rowSplits) {
      size += 8L * (splits.length + 4);
    }
    return size;
  }

  static void writeHeader(ByteBuffer buffer, DType dtype, long[] shape, long dataSize) {
    buffer.putLong(dtype.ordinal()).putLong(shape.length);
    for (long size : shape) {
      buffer.putLong(size);
    }
    buffer.putLong(dataSize);
  }

  /** Writes the values, and then the row splits of each ragged axis. */
  static void write(ByteBuffer buffer, Tensor tensor) {
    long size = dataSize(tensor);
    writeHeader(buffer, tensor.dtype, tensor.shape, size);
    if (tensor.dtype == DType.STRING) {
      long offset = 0;
      buffer.putLong(offset);
      for (byte[] text : (byte[][]) tensor.values) {
        buffer.putLong(offset += text.length);
      }
    }
    int start = buffer.position();
    writeValues(buffer, tensor.values);
    skipPadded(buffer, start, size);
    for (long[] splits : tensor.rowSplits) {
      write(buffer, Tensor.of(splits, splits.length));
    }
  }

  private static void writeValues(ByteBuffer buffer, Object values) {
    if (values instanceof float[] && ((float[]) values).length <= FEW) {
      for (float value : (float[]) values) {
        buffer.putFloat(value);
      }
    } else if (values instanceof float[]) {
      buffer.asFloatBuffer().put((float[]) values);
    } else if (values instanceof double[]) {
      buffer.asDoubleBuffer().put((double[]) values);
    } else if (values instanceof int[]) {
      buffer.asIntBuffer().put((int[]) values);
    } else if (values instanceof long[]) {
      buffer.asLongBuffer().put((long[]) values);
    } else if (values instanceof byte[]) {
      buffer.put((byte[]) values);
    } else {
      for (byte[] text : (byte[][]) values) {
        buffer.put(text);
      }
    }
  }

  private static void skipPadded(ByteBuffer buffer, int start, long size) {
    buffer.position((int) (start + (size + 7) / 8 * 8));
  }

  /** Where one tensor lies in a buffer. */
  static final class Entry {
    final ByteBuffer buffer;
    final DType dtype;
    final long[] shape;
    private final int size;
    private final int offsetsAt;
    private final int dataAt;

    /** Reads the header at the buffer's position, and steps past the tensor. */
    Entry(ByteBuffer buffer) {
      this.buffer = buffer;
      dtype = DType.ALL[(int) buffer.getLong()];
      shape = new long[(int) buffer.getLong()];
      for (int axis = 0; axis < shape.length; axis++) {
        shape[axis] = buffer.getLong();
      }
      size = (int) buffer.getLong();
      offsetsAt = buffer.position();
      dataAt = offsetsAt + (dtype == DType.STRING ? 8 * (Tensor.countOf(shape) + 1) : 0);
      skipPadded(buffer, dataAt, size);
    }

    /** Returns a view of its bytes. */
    ByteBuffer data() {
      return buffer.duplicate().limit(dataAt + size).position(dataAt).slice().order(buffer.order());
    }

    Tensor copy() {
      if (dtype != DType.STRING) {
        return new Tensor(dtype, readNumbers(data(), dtype, size / dtype.size), shape);
      }
      ByteBuffer bytes = data();
      byte[][] strings = new byte[Tensor.countOf(shape)][];
      for (int i = 0; i < strings.length; i++) {
        strings[i] = new byte[(int) buffer.getLong(offsetsAt + 8 * (i + 1)) - bytes.position()];
        bytes.get(strings[i]);
      }
      return new Tensor(dtype, strings, shape);
    }
  }

  /** Returns the array that a tensor of this type holds. */
  static Object readNumbers(ByteBuffer data, DType dtype, int count) {
    switch (dtype) {
      case FLOAT32:
        float[] floats = new float[count];
        data.asFloatBuffer().get(floats);
        return floats;
      case FLOAT64:
        double[] doubles = new double[count];
        data.asDoubleBuffer().get(doubles);
        return doubles;
      case INT32:
        int[] ints = new int[count];
        data.asIntBuffer().get(ints);
        return ints;
      case INT64:
        long[] longs = new long[count];
        data.asLongBuffer().get(longs);
        return longs;
      default:
        byte[] bytes = new byte[count * dtype.size];
        data.get(bytes);
        return bytes;
    }
  }

  /** Reads the tensor at the buffer's position, with this many row splits after it. */
  static Tensor read(ByteBuffer buffer, int raggedRank) {
    Tensor flat = new Entry(buffer).copy();
    if (raggedRank == 0) {
      return flat;
    }
    long[][] splits = new long[raggedRank][];
    for (int level = 0; level < raggedRank; level++) {
      splits[level] = new Entry(buffer).copy().longs();
    }
    return new Tensor(flat.dtype, flat.values, flat.shape, splits);
  }
}
