using Vivace;

/// <summary>On the models of tests/fixtures/make_binding_models.py.</summary>
static class ModelTests
{
    private static Dictionary<string, Tensor> X(Tensor x) => new() { ["x"] = x };

    /// <summary>sum.keras gives x0 + 2 x1 + 3 x2 + 10 for each row.</summary>
    private static Span<float> Sum(Model model, params double[] values) =>
        model.Run(X(Tensor.Of(values, values.Length / 3, 3)))["y"].Values<float>();

    public static void LoadsFromAPathOrBytes()
    {
        using Model first = Model.Load("sum.keras"), second = Model.Load(File.ReadAllBytes("sum.keras"));
        Assert.Equal(Sum(first, 1, 1, 1, 0, 1, 0), 16f, 12f);
        Assert.Equal<float>(Sum(second));
        Assert.Equal<long>([.. first.Inputs[0].Shape!], -1, 3);
    }

    public static void ASeedRepeatsARandomModel()
    {
        static float Draw(ulong? seed)
        {
            using Model model = Model.Load("noisy.keras", new LoadOptions { Seed = seed });
            return Sum(model, 0, 0, 0)[0];
        }
        Assert.Equal([Draw(5)], Draw(5));
        Assert.Equal([new[] { Draw(5), Draw(null), Draw(null) }.Distinct().Count()], 3);
    }

    public static void APrecisionLeavesASmallLayerExact()
    {
        using Model model = Model.Load("sum.keras", new LoadOptions { Precision = "int4" });
        Assert.Equal(Sum(model, 1, 1, 1), 16f);
        Assert.Fails<InputException>("int3", () => Model.Load("sum.keras", new LoadOptions { Precision = "int3" }));
    }

    public static void TakesStringsAndRaggedRows()
    {
        using Model words = Model.Load("words.keras"), ragged = Model.Load("ragged.h5");
        using Session session = words.CreateSession();
        var text = X(Tensor.Of(["blue", "vert é", "red"]));
        Assert.Equal<string>(words.Run(text)["y"].Strings(), "blue", "[UNK]", "red");
        Assert.Equal<string>(session.Run(text)["y"].Strings(), "blue", "[UNK]", "red");
        Tensor rows = Tensor.Ragged(Tensor.Of([2L, 4L, 7L]), 0, 2, 3);
        Assert.Equal(ragged.Predict(X(rows))["y"].Values<float>(), 3f, 7f);
    }

    public static void NamesWhatIsWrong()
    {
        Assert.Fails<FileNotFoundException>("absent.h5", () => Model.Load("absent.h5"));
        Assert.Fails<ModelFormatException>("not a model", () => Model.Load([1, 2]));
        Assert.Fails<UnsupportedException>("Attention1D", () => Model.Load("custom.keras"));
        var model = Model.Load("sum.keras");
        using Session session = model.CreateSession();
        Assert.Fails<InputException>("shape (1, 2)", () => model.Run(X(Tensor.Of([1f, 2f], 1, 2))));
        Assert.Fails<InputException>("not UInt8", () => session.Input<byte>(0));
        Assert.Fails<InvalidOperationException>("no outputs", () => session.Output<float>(0));
        model.Dispose();
        Assert.Fails<ObjectDisposedException>("", () => Sum(model));
    }

    public static void ASessionRefusesToRunOnAnInputThatWasNeverSet()
    {
        using var model = Model.Load("tabular.keras");
        using Session session = model.CreateSession();
        session.Input<float>(0)[0] = 31;
        Assert.Fails<InputException>("input 1 (\"city\") has not been set", () => session.Run());
        session.Input<int>(1)[0] = 2;
        session.Run();
        session.Resize(0, 2, 1);
        Assert.Fails<InputException>("\"age\"", () => session.Run());
    }

    public static void ASessionKeepsItsOwnState()
    {
        using var model = Model.Load("total.h5");
        using Session first = model.CreateSession(), second = model.CreateSession();
        foreach (Session session in new[] { first, second, first })
        {
            session.Input<float>(0)[0] = 2;
            session.Run();
        }
        Assert.Equal([first.Output<float>(0)[0], second.Output<float>(0)[0]], 4f, 2f);
    }

    public static void AFrameCostsNoAllocation()
    {
        using var model = Model.Load("colour.h5"); // The mean of each channel.
        using Session session = model.CreateSession();
        byte[] frame = [.. Enumerable.Repeat<byte[]>([30, 20, 10, 255], 6 * 5).SelectMany(pixel => pixel)];
        long before = 0;
        for (int i = 0; i < 1000; i++)
        {
            if (i == 10) before = GC.GetAllocatedBytesForCurrentThread();
            session.SetImage(0, frame, 5, 5, PixelFormat.Bgra, stride: 24, scale: 0.5f);
            session.Run();
            _ = session.Output<float>(0);
        }
        Assert.Below(GC.GetAllocatedBytesForCurrentThread() - before, 1);
        Assert.Equal(session.Output<float>(0), 5f, 10f, 15f);
    }

    public static void DisposingAmidCallsGivesAnswersOrAnException()
    {
        var model = Model.Load("sum.keras");
        Parallel.For(0, 8, _ => Assert.Fails<ObjectDisposedException>("", () =>
        {
            for (int i = 0; ; i++)
            {
                Assert.Equal(Sum(model, 1, 1, 1), 16f);
                if (i == 2000) model.Dispose();
            }
        }));
    }

    public static void AMillionCallsLeaveMemoryFlat()
    {
        using var model = Model.Load("sum.keras");
        long Resident(int calls)
        {
            for (int i = 0; i < calls; i++) Sum(model, new double[3 * (1 + i % 7)]);
            GC.Collect(2, GCCollectionMode.Aggressive, true, true);
            return Environment.WorkingSet;
        }
        long before = Resident(200_000);
        // The smallest leak, of one block for each call, would be 32 MB.
        Assert.Below(Resident(1_000_000) - before, 16 << 20);
    }

    public static void TokenizesAndPads()
    {
        Tokenizer tokenizer = Tokenizer.Load("tokenizer.json");
        string[] texts = ["Red", "red, red blue"];
        Assert.Equal(tokenizer.Encode(texts, 2).Values<int>(), 0, 1, 1, 2);
        Assert.Equal(tokenizer.Encode(texts, 2, padding: Side.Post).Values<int>(), 1, 0, 1, 2);
        Assert.Equal(tokenizer.Encode(texts, 2, truncating: Side.Post).Values<int>(), 0, 1, 1, 1);
    }
}
