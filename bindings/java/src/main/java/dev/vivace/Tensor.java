package dev.vivace;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Serializable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * Values in row-major order, and their shape. It is plain managed memory, and needs no closing.
 *
 * <p>A tensor of floats, doubles, ints, longs or bytes shares its array rather than copying it. With
 * no shape given, one value is a scalar and any other number a vector. A model converts numbers to
 * the type that it takes, if they fit.
 */
public final class Tensor implements Serializable {
  private static final long serialVersionUID = 1;
  private static final long[][] DENSE = {};

  final DType dtype;

  /** A float[], double[], int[] or long[] for those four types; byte[][] for strings; else byte[]. */
  @SuppressWarnings("serial")
  final Object values;

  final long[] shape;

  /** For each ragged axis, outermost first. */
  final long[][] rowSplits;

  Tensor(DType dtype, Object values, long[] shape, long[][] rowSplits) {
    this.dtype = dtype;
    this.values = values;
    this.shape = shape;
    this.rowSplits = rowSplits;
  }

  Tensor(DType dtype, Object values, long[] shape) {
    this(dtype, values, shape, DENSE);
  }

  private static Tensor checked(DType dtype, Object values, int count, long[] shape) {
    long[] sizes = shape.length == 0 && count != 1 ? new long[] {count} : shape.clone();
    if (countOf(sizes) != count) {
      throw new InputException(count + " values do not fill shape " + Arrays.toString(shape));
    }
    return new Tensor(dtype, values, sizes);
  }

  static int countOf(long[] shape) {
    double count = 1;
    for (long size : shape) {
      count *= size < 0 ? Double.NaN : size;
    }
    if (!(count <= Integer.MAX_VALUE) || shape.length > 8) {
      throw new InputException("a tensor cannot have shape " + Arrays.toString(shape));
    }
    return (int) count;
  }

  /** Returns a tensor of float32. */
  public static Tensor of(float[] values, long... shape) {
    return checked(DType.FLOAT32, values, values.length, shape);
  }

  /** Returns a tensor of float64. */
  public static Tensor of(double[] values, long... shape) {
    return checked(DType.FLOAT64, values, values.length, shape);
  }

  /** Returns a tensor of int32. */
  public static Tensor of(int[] values, long... shape) {
    return checked(DType.INT32, values, values.length, shape);
  }

  /** Returns a tensor of int64. */
  public static Tensor of(long[] values, long... shape) {
    return checked(DType.INT64, values, values.length, shape);
  }

  /** Returns a tensor of uint8, as pictures are. For int8, see {@link #ofBytes}. */
  public static Tensor of(byte[] values, long... shape) {
    return checked(DType.UINT8, values, values.length, shape);
  }

  /** Returns a tensor of bools. */
  public static Tensor of(boolean[] values, long... shape) {
    byte[] bytes = new byte[values.length];
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = (byte) (values[i] ? 1 : 0);
    }
    return checked(DType.BOOL, bytes, bytes.length, shape);
  }

  /** Returns a tensor of strings, in UTF-8. */
  public static Tensor of(String[] values, long... shape) {
    return of(Arrays.stream(values).map(text -> text.getBytes(UTF_8)).toArray(byte[][]::new), shape);
  }

  /** Returns a tensor of strings of any bytes, such as encoded pictures or tf.Example records. */
  public static Tensor of(byte[][] values, long... shape) {
    return checked(DType.STRING, values.clone(), values.length, shape);
  }

  /** Returns a tensor of any type of number, from a copy of its little-endian bytes. */
  public static Tensor ofBytes(DType dtype, byte[] bytes, long... shape) {
    if (dtype == DType.STRING || bytes.length % dtype.size != 0) {
      throw new InputException(bytes.length + " bytes are not values of " + dtype);
    }
    ByteBuffer buffer = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    int count = bytes.length / dtype.size;
    return checked(dtype, Wire.readNumbers(buffer, dtype, count), count, shape);
  }

  /**
   * Returns rows of different lengths: row {@code i} is the values from {@code rowSplits[i]} up to
   * {@code rowSplits[i + 1]}. The values may be ragged themselves.
   */
  public static Tensor ragged(Tensor values, long... rowSplits) {
    long[][] levels = new long[values.rowSplits.length + 1][];
    levels[0] = rowSplits;
    System.arraycopy(values.rowSplits, 0, levels, 1, values.rowSplits.length);
    return new Tensor(values.dtype, values.values, values.shape, levels);
  }

  /** Returns the type of the elements. */
  public DType dtype() {
    return dtype;
  }

  /** Returns the shape; for a ragged tensor, that of its flat values. */
  public long[] shape() {
    return shape.clone();
  }

  /** Returns the row splits of each ragged axis, outermost first: none for a dense tensor. */
  public long[][] rowSplits() {
    return rowSplits.clone();
  }

  private <T> T as(Class<T> type) {
    if (!type.isInstance(values)) {
      throw new InputException("a tensor of " + dtype + " has no " + type.getSimpleName());
    }
    return type.cast(values);
  }

  /** Returns the values of a tensor of float32. */
  public float[] floats() {
    return as(float[].class);
  }

  /** Returns the values of a tensor of float64. */
  public double[] doubles() {
    return as(double[].class);
  }

  /** Returns the values of a tensor of int32. */
  public int[] ints() {
    return as(int[].class);
  }

  /** Returns the values of a tensor of int64. */
  public long[] longs() {
    return as(long[].class);
  }

  /** Returns the little-endian bytes of a tensor of any other type of number, or of bools. */
  public byte[] bytes() {
    return as(byte[].class);
  }

  /** Returns the bytes of each string. */
  public byte[][] byteStrings() {
    return as(byte[][].class).clone();
  }

  /** Returns the strings, read as UTF-8. */
  public String[] strings() {
    return Arrays.stream(byteStrings()).map(text -> new String(text, UTF_8)).toArray(String[]::new);
  }

  @Override
  public String toString() {
    return (rowSplits.length > 0 ? "ragged " : "") + dtype + Arrays.toString(shape);
  }
}
