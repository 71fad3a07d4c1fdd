import dev.vivace.Model;
import dev.vivace.Session;
import java.nio.file.Files;
import java.nio.file.Path;

/** Frames MODEL PIXELS: for each line of standard input, prints the time of one frame. */
public final class Frames {
  public static void main(String[] args) throws Exception {
    byte[] frame = Files.readAllBytes(Path.of(args[1]));
    try (Model model = Model.load(Path.of(args[0]));
        Session session = model.createSession()) {
      while (System.in.read() == '\n') {
        long start = System.nanoTime();
        session.input(0).put(frame);
        session.run();
        float side = session.floatOutput(0).get(0);
        System.out.println((System.nanoTime() - start) / 1e6 + " " + side);
      }
    }
  }
}
