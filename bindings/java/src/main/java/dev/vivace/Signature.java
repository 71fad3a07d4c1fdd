package dev.vivace;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;

/** One way to call a model. */
public final class Signature {
  final int number;
  private final String name;
  private final List<TensorSpec> inputs;
  private final List<TensorSpec> outputs;

  Signature(long model, int number) {
    int[] counts = new int[2];
    this.number = number;
    name = new String(Native.signature(model, number, counts), UTF_8);
    inputs = specs(model, true, counts[0]);
    outputs = specs(model, false, counts[1]);
  }

  private List<TensorSpec> specs(long model, boolean isInput, int count) {
    List<TensorSpec> specs = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      specs.add(new TensorSpec(model, number, isInput, i));
    }
    return List.copyOf(specs);
  }

  /** Returns its name. */
  public String name() {
    return name;
  }

  /** Returns its inputs, in order. */
  public List<TensorSpec> inputs() {
    return inputs;
  }

  /** Returns its outputs, in order. */
  public List<TensorSpec> outputs() {
    return outputs;
  }

  /** Returns how many dense tensors these cross into native code as. */
  static int tensorCount(List<TensorSpec> specs) {
    return specs.stream().mapToInt(spec -> 1 + spec.raggedRank()).sum();
  }

  /** Returns the tensors in the order of the inputs. */
  Tensor[] arrange(Map<String, Tensor> given) {
    Tensor[] tensors = new Tensor[inputs.size()];
    boolean complete = given.size() == tensors.length;
    for (int i = 0; i < tensors.length; i++) {
      tensors[i] = given.get(inputs.get(i).name());
      complete &= tensors[i] != null;
    }
    if (!complete) {
      throw new InputException(
          "the inputs given are " + new TreeSet<>(given.keySet()) + ", but the model takes " + inputs);
    }
    for (int i = 0; i < tensors.length; i++) {
      checkRaggedRank(inputs.get(i), tensors[i]);
    }
    return tensors;
  }

  static void checkRaggedRank(TensorSpec spec, Tensor tensor) {
    if (tensor.rowSplits.length != spec.raggedRank()) {
      throw new InputException(
          String.format("input \"%s\" has %d ragged axes, but the model takes %d: see Tensor.ragged",
              spec.name(), tensor.rowSplits.length, spec.raggedRank()));
    }
  }

  /** Reads the outputs from the start of a buffer. */
  Map<String, Tensor> readOutputs(ByteBuffer buffer) {
    Map<String, Tensor> results = new LinkedHashMap<>(2 * outputs.size());
    buffer.clear();
    for (TensorSpec spec : outputs) {
      results.put(spec.name(), Wire.read(buffer, spec.raggedRank()));
    }
    return results;
  }

  @Override
  public String toString() {
    return name + inputs + " -> " + outputs;
  }
}
