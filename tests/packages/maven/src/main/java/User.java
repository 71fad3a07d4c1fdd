import dev.vivace.Model;
import dev.vivace.Tensor;
import java.nio.file.Path;
import java.util.Map;

public final class User {
  public static void main(String[] args) {
    try (Model model = Model.load(Path.of("sum.keras"))) {
      Tensor x = Tensor.of(new float[] {0.5f, -1, 4}, 1, 3);
      System.out.println(model.run(Map.of("x", x)).get("y").floats()[0]);
    }
  }
}
