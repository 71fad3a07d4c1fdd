package dev.vivace;

/** The base of vivace's exceptions. A file that cannot be read gives an UncheckedIOException. */
public class VivaceException extends RuntimeException {
  private static final long serialVersionUID = 1;

  VivaceException(String message) {
    super(message);
  }
}
