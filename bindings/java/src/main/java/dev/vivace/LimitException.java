package dev.vivace;

/** A file or a call asks for more than a {@link Limit} allows. */
public final class LimitException extends VivaceException {
  private static final long serialVersionUID = 1;

  LimitException(String message) {
    super(message);
  }
}
