package dev.vivace;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/** One input or output of a model. */
public final class TensorSpec {
  private final String name;
  private final DType dtype;
  private final long[] shape;
  private final int raggedRank;
  private final float scale;
  private final long zeroPoint;

  TensorSpec(long model, int signature, boolean isInput, int index) {
    long[] numbers = new long[12];
    float[] scales = new float[1];
    // Interned, so that a map whose keys are literals finds it by identity.
    name = new String(Native.spec(model, signature, isInput, index, numbers, scales), UTF_8).intern();
    dtype = DType.ALL[(int) numbers[0]];
    raggedRank = (int) numbers[1];
    zeroPoint = numbers[2];
    shape = numbers[3] < 0 ? null : Arrays.copyOfRange(numbers, 4, 4 + (int) numbers[3]);
    scale = scales[0];
  }

  /** Returns its name. */
  public String name() {
    return name;
  }

  /** Returns the type of its elements. */
  public DType dtype() {
    return dtype;
  }

  /** Returns its shape, with -1 for a size that each call chooses; or null if the rank is open. */
  public long[] shape() {
    return shape == null ? null : shape.clone();
  }

  /** Returns how many axes after the first are ragged. */
  public int raggedRank() {
    return raggedRank;
  }

  /** Returns 0, or if it is quantized the scale in {@code real = scale * (integer - zeroPoint)}. */
  public float scale() {
    return scale;
  }

  /** Returns the integer that stands for zero, if it is quantized. */
  public long zeroPoint() {
    return zeroPoint;
  }

  @Override
  public String toString() {
    return name + ": " + dtype + (shape == null ? "" : Arrays.toString(shape));
  }
}
