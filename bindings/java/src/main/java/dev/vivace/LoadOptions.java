package dev.vivace;

import java.nio.file.Path;
import java.util.List;

/** How to load a model. Immutable: each method returns a changed copy. */
public final class LoadOptions {
  /** Every usable CPU, and nothing else set. */
  public static final LoadOptions DEFAULT = new LoadOptions(0, "", List.of(), "", null, List.of());

  final int threads;
  final String weights;
  final List<String> outputs;
  final String precision;
  final Long seed;
  final List<String> inputs;

  private LoadOptions(
      int threads, String weights, List<String> outputs, String precision, Long seed, List<String> inputs) {
    this.threads = threads;
    this.weights = weights;
    this.outputs = outputs;
    this.precision = precision;
    this.seed = seed;
    this.inputs = inputs;
  }

  /** Sets the most threads for one call. 0 is VIVACE_THREADS, or else every usable CPU. */
  public LoadOptions threads(int count) {
    return new LoadOptions(count, weights, outputs, precision, seed, inputs);
  }

  /** Sets the weights that go with a Keras architecture in JSON. */
  public LoadOptions weights(Path file) {
    return new LoadOptions(threads, file.toString(), outputs, precision, seed, inputs);
  }

  /** Sets the nodes to fetch from a frozen graph. */
  public LoadOptions outputs(String... nodes) {
    return new LoadOptions(threads, weights, List.of(nodes), precision, seed, inputs);
  }

  /** Narrows large weights to "float16", "bfloat16", "int8" or "int4", which changes the answers. */
  public LoadOptions precision(String name) {
    return new LoadOptions(threads, weights, outputs, name, seed, inputs);
  }

  /** Makes a random model repeat its answers. Without a seed, each load draws afresh. */
  public LoadOptions seed(long number) {
    return new LoadOptions(threads, weights, outputs, precision, number, inputs);
  }

  /** Sets the nodes to feed in a frozen graph, which cuts off their producers. */
  public LoadOptions inputs(String... nodes) {
    return new LoadOptions(threads, weights, outputs, precision, seed, List.of(nodes));
  }
}
