using System.Runtime.InteropServices;

/// <summary>A program written for TensorFlow Lite's C API, as TensorFlow.NET's users write it.</summary>
static class LiteTests
{
    private const string Library = "tensorflowlite_c";

    [DllImport(Library)] private static extern nint TfLiteModelCreateFromFile(string path);
    [DllImport(Library)] private static extern void TfLiteModelDelete(nint model);
    [DllImport(Library)] private static extern nint TfLiteInterpreterCreate(nint model, nint options);
    [DllImport(Library)] private static extern void TfLiteInterpreterDelete(nint interpreter);
    [DllImport(Library)] private static extern int TfLiteInterpreterAllocateTensors(nint interpreter);
    [DllImport(Library)] private static extern int TfLiteInterpreterInvoke(nint interpreter);
    [DllImport(Library)] private static extern nint TfLiteInterpreterGetInputTensor(nint interpreter, int index);
    [DllImport(Library)] private static extern nint TfLiteInterpreterGetOutputTensor(nint interpreter, int index);
    [DllImport(Library)] private static extern nint TfLiteTensorData(nint tensor);
    [DllImport(Library)] private static extern int TfLiteTensorCopyToBuffer(nint tensor, float[] data, nuint size);

    public static void RunsWithNullOptions()
    {
        nint model = TfLiteModelCreateFromFile("sum.tflite");
        nint interpreter = TfLiteInterpreterCreate(model, 0);
        Assert.Equal([TfLiteInterpreterAllocateTensors(interpreter)], 0);
        nint input = TfLiteTensorData(TfLiteInterpreterGetInputTensor(interpreter, 0));
        var y = new float[1];
        for (int i = 0; i < 20; i++)
        {
            Marshal.Copy(new float[] { i, 1, 1 }, 0, input, 3);
            Assert.Equal([TfLiteInterpreterInvoke(interpreter)], 0);
            Assert.Equal([TfLiteTensorCopyToBuffer(TfLiteInterpreterGetOutputTensor(interpreter, 0), y, 4)], 0);
            Assert.Equal<float>(y, 15 + i);
        }
        TfLiteInterpreterDelete(interpreter);
        TfLiteModelDelete(model);
    }
}
