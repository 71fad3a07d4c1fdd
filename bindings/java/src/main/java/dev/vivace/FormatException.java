package dev.vivace;

/** The file is damaged, or is not a model. */
public final class FormatException extends VivaceException {
  private static final long serialVersionUID = 1;

  FormatException(String message) {
    super(message);
  }
}
