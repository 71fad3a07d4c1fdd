using Vivace;

using var model = Model.Load("sum.keras");
var inputs = new Dictionary<string, Tensor> { ["x"] = Tensor.Of([0.5f, -1f, 4f], 1, 3) };
Console.WriteLine(model.Run(inputs)["y"].Values<float>()[0]);
