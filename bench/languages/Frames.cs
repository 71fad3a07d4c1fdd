// Frames MODEL PIXELS: for each line of standard input, prints the time of one frame.

using System.Diagnostics;
using Vivace;

byte[] frame = File.ReadAllBytes(args[1]);
using var model = Model.Load(args[0]);
using var session = model.CreateSession();
IReadOnlyList<long> shape = model.Inputs[0].Shape!;
(int height, int width) = ((int)shape[1], (int)shape[2]);
for (int count = 0; Console.ReadLine() != null; count++)
{
    long before = GC.GetAllocatedBytesForCurrentThread();
    long start = Stopwatch.GetTimestamp();
    frame.CopyTo(session.Input<byte>(0));
    session.Run();
    float side = session.Output<float>(0)[0];
    double taken = Stopwatch.GetElapsedTime(start).TotalMilliseconds;

    session.SetImage(0, frame, width, height, PixelFormat.Bgr); // Untimed: the others have no twin.
    long allocated = GC.GetAllocatedBytesForCurrentThread() - before;
    if (count > 0 && allocated > 0) throw new InvalidOperationException($"frame {count} allocated {allocated} bytes");
    Console.WriteLine(FormattableString.Invariant($"{taken} {side}"));
}
