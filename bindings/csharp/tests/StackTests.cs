/// <summary>A program that uses up its thread's stack goes on in another thread.</summary>
static class StackTests
{
    const int StackSize = 256 << 10;

    const string Dive = """
        def dive(levels, at_bottom):
            return dive(levels - 1, at_bottom) if levels else at_bottom()
        def ask(levels):
            return dive(levels, host)
        def talk(levels):
            return dive(levels, lambda: print(levels))
        def spin(levels):
            return dive(levels, lambda: sum(n for n in range(3000)))
        """;

    static void OnANewThread(Action action)
    {
        Exception? failure = null;
        void Run()
        {
            try
            {
                action();
            }
            catch (Exception exception)
            {
                failure = exception;
            }
        }
        var thread = new Thread(Run, StackSize);
        thread.Start();
        thread.Join();
        Equal(null, failure);
    }

    static IEnumerable<int> Depths => Enumerable.Range(0, 28).Select(n => 4 * n * n);

    public static void ACallbackMayCollectAtAnyDepth() =>
        OnANewThread(() =>
        {
            using var engine = Loaded(Dive);
            engine.DefineFunction(
                "host",
                _ =>
                {
                    var kept = new string('x', 3);
                    GC.Collect();
                    return kept;
                }
            );
            foreach (var levels in Depths)
                Equal("xxx", engine.FindKernel("ask").Call(levels)[0]);
        });

    public static void ACallbackMayThrowAtAnyDepth() =>
        OnANewThread(() =>
        {
            using var engine = Loaded(Dive, new() { Print = line => throw new FormatException(line) });
            foreach (var levels in Depths)
                Equal(
                    $"{levels}",
                    Refused("print", () => engine.FindKernel("talk").Call(levels)).InnerException?.Message
                );
        });

    public static void AnotherThreadMayCollectAtAnyDepth()
    {
        var collector = new Timer(_ => GC.Collect(), null, 0, 2);
        OnANewThread(() =>
        {
            using var engine = Loaded(Dive);
            foreach (var levels in Depths)
                Equal(4498500, engine.FindKernel("spin").Call(levels).Get<int>());
        });
        collector.Dispose();
    }
}
