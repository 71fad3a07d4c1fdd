package dev.vivace;

/** The file is valid, but uses something that vivace does not compute. */
public final class UnsupportedException extends VivaceException {
  private static final long serialVersionUID = 1;

  UnsupportedException(String message) {
    super(message);
  }
}
