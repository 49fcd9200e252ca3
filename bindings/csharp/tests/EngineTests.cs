using System.Runtime.CompilerServices;

static class EngineTests
{
    const string Think = """
        @ti.kernel
        def think(goal: ti.i64) -> ti.i64:
            guess = ti.i64(0)
            while guess != goal:
                guess += 2
            return guess
        """;

    public static void AnErrorHasItsClassAndPosition()
    {
        using var engine = new FajinEngine();
        var error = Refused("raise KeyError", () => engine.Load("größe.py", "\nraise KeyError(7)"));
        Equal(
            (FajinStatus.Error, "KeyError", "7", "größe.py", 2, (long?)null),
            (error.Status, error.ClassName, error.Reason, error.File, error.Line, error.ExitStatus)
        );
        Equal(3, Refused("", () => engine.Run("main.py", "import sys\nsys.exit(3)")).ExitStatus);
        Refused("absent", () => engine.FindKernel("absent"));
    }

    public static void TextIsNeverCutShortOrMangled()
    {
        using var engine = new FajinEngine();
        engine.Load("saved.py", "\uFEFFdef word():\r\n    return '''a\r\nb'''\r\n");
        Equal("a\nb", engine.FindKernel("word").Call()[0]);
        Throws<ArgumentException>("NUL", () => engine.Load("saved.py", "x = 1\0\nraise KeyError"));
        Throws<ArgumentException>("D800", () => engine.Load("saved.py", "x = '\uD800'"));
        Throws<ArgumentNullException>("source", () => engine.Load("saved.py", null!));
    }

    public static void BadOptionsAreRefused()
    {
        Throws<ArgumentOutOfRangeException>("negative", () => new FajinEngine(new() { Threads = -1 }));
        Equal(
            FajinStatus.BadArgument,
            Refused("FajinTier", () => new FajinEngine(new() { Tier = (FajinTier)9 })).Status
        );
        Refused("memory", () => Loaded("x = ti.field(ti.f32, 1 << 26)\nx.fill(1)", new() { MaxMemory = 32 << 20 }));
        GC.Collect();
        GC.WaitForPendingFinalizers();
    }

    public static void ARunawayIsStoppedAndTheEngineCarriesOn()
    {
        using var engine = Loaded(Think);
        var think = engine.FindKernel("think");
        engine.SetDeadline(TimeSpan.FromMilliseconds(5));
        Equal(FajinStatus.Timeout, Refused("", () => think.Call(7)).Status);
        engine.SetDeadline(null);
        var stopper = new Thread(engine.Interrupt);
        stopper.Start();
        Equal(FajinStatus.Interrupted, Refused("", () => think.Call(7)).Status);
        stopper.Join();
        engine.SetDeadline(Timeout.InfiniteTimeSpan);
        Equal(8, think.Call(8).Get<int>());
    }

    public static void AnEngineAtWorkTurnsOthersAway()
    {
        using var engine = Loaded("def ask():\n    return meddle()");
        var ask = engine.FindKernel("ask");
        engine.DefineFunction(
            "meddle",
            _ =>
                new Action[] { () => ask.Call(), () => engine.FindKernel("ask"), engine.Dispose }.All(attempt =>
                    Refused("at work", attempt).Status == FajinStatus.Busy
                )
        );
        True(ask.Call().Get<bool>());
        True(ask.Call().Get<bool>());
    }

    public static void ADisposedEngineSaysSo()
    {
        var engine = Loaded(Think + "\nx = ti.field(ti.i32, 1)");
        var (think, x) = (engine.FindKernel("think"), engine.FindField("x"));
        using var other = Loaded("def take(x): pass");
        Equal(FajinStatus.BadHandle, Refused("another engine", () => other.FindKernel("take").Call(x)).Status);
        engine.Dispose();
        engine.Dispose();
        foreach (
            var use in new Action[]
            {
                () => think.Call(2),
                () => x.Describe(),
                () => engine.Load("a", ""),
                engine.Interrupt,
            }
        )
        {
            Throws<ObjectDisposedException>("FajinEngine", use);
        }
    }

    public static void AForgottenEngineIsFreedThoughItsCallbacksReferToIt()
    {
        WeakReference? engine = null;
        // On a thread of its own, since Mono takes any stale word on a stack for a reference.
        var maker = new Thread(() => engine = Forget());
        maker.Start();
        maker.Join();
        for (var round = 0; round < 100 && engine!.IsAlive; round++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        True(!engine!.IsAlive);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference Forget()
    {
        var engine = Loaded("");
        engine.DefineFunction("mine", _ => engine.ToString());
        return new WeakReference(engine, trackResurrection: true);
    }
}
