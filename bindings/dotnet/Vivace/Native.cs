using System.Runtime.InteropServices;

namespace Vivace;

/// <summary>The declarations of vivace.h.</summary>
internal static unsafe partial class Native
{
    private const string Library = "vivace";
    public const int MaxRank = 8;

    // The library fills in some of these fields.
#pragma warning disable CS0649
    public struct Tensor()
    {
        public nuint StructSize = (nuint)sizeof(Tensor);
        public DType DType;
        public int Rank;
        public fixed long Shape[MaxRank];
        public void* Data;
        public nuint ByteSize;
        public long* Offsets;
    }

    public struct LoadOptions()
    {
        public nuint StructSize = (nuint)sizeof(LoadOptions);
        public int Threads, Reference, Mmap, OutputCount;
        public nint* Outputs;
        public nint Weights, Precision;
        public ulong* Seed;
        public nint* Inputs;
        public long InputCount;
    }

    public struct Limits()
    {
        public nuint StructSize = (nuint)sizeof(Limits);
        public long Memory, Unpacked, Iterations, Nesting, Nodes;
    }

    public struct Signature()
    {
        public nuint StructSize = (nuint)sizeof(Signature);
        public nint Name;
        public int InputCount, OutputCount;
    }

    public struct Spec()
    {
        public nuint StructSize = (nuint)sizeof(Spec);
        public nint Name;
        public DType DType;
        public int Rank;
        public fixed long Shape[MaxRank];
        public int RaggedRank;
        public float Scale;
        public long ZeroPoint;
    }

    public struct Frame()
    {
        public nuint StructSize = (nuint)sizeof(Frame);
        public byte* Pixels;
        public nuint ByteSize, Stride;
        public int Width, Height;
        public PixelFormat Format;
    }
#pragma warning restore CS0649

    /// <summary>A call holds a reference to its handle, so disposing frees only after it ends.</summary>
    public abstract class Handle() : SafeHandle(0, true)
    {
        public override bool IsInvalid => handle == 0;

        protected abstract void Free(nint pointer);

        protected override bool ReleaseHandle()
        {
            Free(handle);
            return true;
        }
    }

    public sealed class ModelHandle : Handle
    {
        protected override void Free(nint pointer) => vivace_model_free(pointer);
    }

    public sealed class SessionHandle : Handle
    {
        protected override void Free(nint pointer) => vivace_session_free(pointer);
    }

    public sealed class TokenizerHandle : Handle
    {
        protected override void Free(nint pointer) => vivace_tokenizer_free(pointer);
    }

    public static string Text(nint utf8) => Marshal.PtrToStringUTF8(utf8) ?? "";

    /// <summary>Throws the exception for a vivace_status.</summary>
    public static void Check(int status)
    {
        if (status == 0) return;
        string message = Text(vivace_last_error());
        throw status switch
        {
            1 => new ModelFormatException(message),
            2 => new UnsupportedException(message),
            3 => new InputException(message),
            4 => new FileNotFoundException(message),
            5 => new IOException(message),
            6 => new InsufficientMemoryException(message),
            8 => new LimitException(message),
            _ => new VivaceException(message),
        };
    }

    [LibraryImport(Library)]
    public static partial nint vivace_last_error();

    [LibraryImport(Library)]
    public static partial int vivace_get_limits(Limits* limits);

    [LibraryImport(Library)]
    public static partial int vivace_set_limits(Limits* limits);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial int vivace_model_load(
        string path, LoadOptions* options, out ModelHandle model);

    [LibraryImport(Library)]
    public static partial int vivace_model_load_bytes(
        byte* bytes, nuint size, LoadOptions* options, out ModelHandle model);

    [LibraryImport(Library)]
    public static partial void vivace_model_free(nint model);

    [LibraryImport(Library)]
    public static partial int vivace_model_signature_count(ModelHandle model);

    [LibraryImport(Library)]
    public static partial int vivace_model_signature(
        ModelHandle model, int signature, Signature* description);

    [LibraryImport(Library)]
    public static partial int vivace_model_input(
        ModelHandle model, int signature, int input, Spec* spec);

    [LibraryImport(Library)]
    public static partial int vivace_model_output(
        ModelHandle model, int signature, int output, Spec* spec);

    [LibraryImport(Library)]
    public static partial int vivace_model_run_watched(
        ModelHandle model, int signature, Tensor* inputs, nuint count, Watch* watch, out nint result);

    [LibraryImport(Library)]
    public static partial int vivace_model_predict_watched(
        ModelHandle model, Tensor* inputs, nuint count, Watch* watch, out nint result);

    [LibraryImport(Library)]
    public static partial int vivace_model_reset_states(ModelHandle model);

    [LibraryImport(Library)]
    public static partial int vivace_result_tensor(nint result, nuint index, Tensor* tensor);

    [LibraryImport(Library)]
    public static partial void vivace_result_free(nint result);

    [LibraryImport(Library)]
    public static partial int vivace_session_create(
        ModelHandle model, int signature, out SessionHandle session);

    [LibraryImport(Library)]
    public static partial void vivace_session_free(nint session);

    [LibraryImport(Library)]
    public static partial int vivace_session_set_input(nint session, nuint index, Tensor* tensor);

    [LibraryImport(Library)]
    public static partial int vivace_session_run_watched(nint session, Watch* watch);

    [LibraryImport(Library)]
    public static partial int vivace_session_output(nint session, nuint index, Tensor* tensor);

    [LibraryImport(Library)]
    public static partial int vivace_session_reset_states(nint session);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial int vivace_tokenizer_load(string path, out TokenizerHandle tokenizer);

    [LibraryImport(Library)]
    public static partial void vivace_tokenizer_free(nint tokenizer);

    [LibraryImport(Library)]
    public static partial int vivace_tokenizer_encode(
        TokenizerHandle tokenizer, byte* text, nuint size, int* ids, nuint capacity, out nuint count);

    [LibraryImport(Library)]
    public static partial int vivace_frame_to_tensor(
        Frame* frame, float scale, float offset, Tensor* target);
}
