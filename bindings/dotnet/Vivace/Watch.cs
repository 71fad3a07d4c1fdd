using System.Runtime.InteropServices;

namespace Vivace;

/// <summary>A vivace_watch that stops a call once a token is cancelled.</summary>
[StructLayout(LayoutKind.Sequential)]
internal unsafe struct Watch : IDisposable
{
    private readonly nuint structSize = (nuint)sizeof(Watch);
    private readonly double timeout = 0;
    private readonly delegate* unmanaged<nint, int> cancelled = &IsCancelled;
    private readonly nint context;

    public Watch(CancellationToken token)
    {
        token.ThrowIfCancellationRequested();
        if (token.CanBeCanceled) context = GCHandle.ToIntPtr(GCHandle.Alloc(token));
    }

    /// <summary>What to pass to the library: null if the token can never be cancelled.</summary>
    public static Watch* IfNeeded(Watch* watch) => watch->context != 0 ? watch : null;

    /// <summary>Throws the exception for a vivace_status of a call made under this.</summary>
    public readonly void Check(int status)
    {
        const int CancelledError = 9;
        if (status == CancelledError) throw new OperationCanceledException(TokenOf(context));
        Native.Check(status);
    }

    public readonly void Dispose()
    {
        if (context != 0) GCHandle.FromIntPtr(context).Free();
    }

    private static CancellationToken TokenOf(nint context) => (CancellationToken)GCHandle.FromIntPtr(context).Target!;

    [UnmanagedCallersOnly]
    private static int IsCancelled(nint context) => TokenOf(context).IsCancellationRequested ? 1 : 0;
}
