#include <vivace/model.h>

#include <iostream>

int main() {
  const vivace::Model model = vivace::Model::Load("sum.keras");
  const vivace::Tensor x = vivace::Tensor::Of<float>({1, 3}, {0.5, -1, 4});
  std::cout << model.Run({x})[0].values<float>()[0] << "\n";
}
