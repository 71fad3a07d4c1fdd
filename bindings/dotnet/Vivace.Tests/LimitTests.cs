using Vivace;

/// <summary>On the signature "slow" of tests/fixtures/make_serving.py, which loops as often as it is told.</summary>
static class LimitTests
{
    private static Dictionary<string, Tensor> Steps(int count) => new() { ["steps"] = Tensor.Of([count], []) };

    public static void ALimitOrATokenStopsALoop()
    {
        using Model model = Model.Load("../serving");
        using Session session = model.CreateSession("slow");
        Limits usual = Limits.Current;
        Limits.Current = usual with { MaxIterations = 5 };
        Assert.Fails<LimitException>("max_iterations=5", () => model.Run(Steps(6), "slow"));
        Assert.Fails<LimitException>("max_iterations=5", () => session.Run(Steps(int.MaxValue)));

        Limits.Current = usual with { MaxIterations = long.MaxValue };
        using CancellationTokenSource first = new(20);
        Assert.Fails<OperationCanceledException>("", () => model.Run(Steps(int.MaxValue), "slow", first.Token));
        using CancellationTokenSource second = new(20);
        Assert.Fails<OperationCanceledException>("", () => session.Run(second.Token));
        Limits.Current = usual;
        Assert.Equal(model.Run(Steps(0), "slow")["x"].Values<float>(), 1f);
    }
}
