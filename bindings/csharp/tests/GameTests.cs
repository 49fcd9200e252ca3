static class GameTests
{
    const string World = """
        luck = ti.field(ti.f32, 4)
        score = ti.field(ti.i32, ())
        rock = ti.field(ti.u8)
        builder = ti.FieldsBuilder()
        builder.pointer(ti.i, 8).dense(ti.i, 2).place(rock)
        builder.finalize()

        @ti.kernel
        def step() -> ti.f32:
            luck[0] += ti.random()
            score[None] += 1
            return luck[0]

        @ti.kernel
        def probe(places: ti.types.ndarray(ti.i32)) -> ti.i32:
            total = 0
            for i in places:
                total += rock[places[i]]
            return total

        """;

    sealed class OneFile : ProgramFiles
    {
        byte[]? contents;

        public override byte[]? Read(string path) => contents;

        public override void Replace(string path, ReadOnlySpan<byte> bytes) => contents = bytes.ToArray();
    }

    public static void ASeedGivesTheSameNumbersAgain()
    {
        float First(ulong seed)
        {
            using var engine = Loaded(World);
            engine.SeedRandom(seed);
            return engine.FindKernel("step").Call().Get<float>();
        }
        True(First(1) == First(1) && First(1) != First(1 + (1ul << 40)));
    }

    public static void ASnapshotRollsBackCellsAndRandomNumbers()
    {
        using var engine = Loaded(World);
        using var snapshot = new Snapshot();
        var (step, rock) = (engine.FindKernel("step"), engine.FindField("rock"));
        engine.Save(snapshot);
        var (checksum, luck) = (engine.Checksum(), step.Call().Get<float>());
        rock.WriteBlock<byte>([4], [7, 8]);
        Equal(8, engine.FindKernel("probe").Call(new[] { 5 }).Get<int>());
        True(engine.Checksum() != checksum);
        engine.Restore(snapshot);
        rock.ForEachBlock<byte>(_ => throw new Exception("a block is still active"));
        Equal((checksum, luck), (engine.Checksum(), step.Call().Get<float>()));

        snapshot.Dispose();
        Throws<ObjectDisposedException>("Snapshot", () => engine.Restore(snapshot));
    }

    public static void ChosenTreesAreSavedAlone()
    {
        using var engine = Loaded(World);
        using var snapshot = new Snapshot();
        Field[] rock = [engine.FindField("rock")];
        engine.Save(snapshot, rock);
        var (all, own) = (engine.Checksum(), engine.Checksum(rock));
        engine.FindKernel("step").Call();
        rock[0].WriteBlock<byte>([0], [1, 1]);
        engine.Restore(snapshot);
        True(engine.Checksum(rock) == own && engine.Checksum() != all);
    }

    public static void ASavedGameOpensInAnotherEngine()
    {
        var options = new EngineOptions { Files = new OneFile() };
        using FajinEngine first = Loaded(World, options),
            second = Loaded(World, options),
            other = Loaded("score = ti.field(ti.i32, ())");
        using Snapshot saved = new(),
            opened = new();
        first.FindKernel("step").Call();
        first.Save(saved);
        first.WriteSnapshot(saved, "game.npz");
        second.ReadSnapshot("game.npz", opened);
        second.Restore(opened);
        Equal(first.Checksum(), second.Checksum());

        var bytes = first.SnapshotToBytes(saved);
        Refused("", () => other.SnapshotFromBytes(bytes.AsSpan(0, bytes.Length / 2), opened));
        other.SnapshotFromBytes(bytes, opened);
        Refused("luck", () => other.Restore(opened));
        True(other.RestoreWhatFits(opened).Any(line => line.Contains("luck")));
        var score = new int[1];
        other.FindField("score").CopyTo(score);
        Equal(1, score[0]);
    }

    public static void AReloadReportsWhatItDoesAndRefusesToLoseData()
    {
        const string Step = "\n@ti.kernel\ndef step() -> ti.i32:\n    a[0] += 1\n    b[0] = 1\n    return a[0]\n";
        using var engine = Loaded("a, b = ti.field(ti.i32, 2), ti.field(ti.i32, 2)" + Step);
        var step = engine.FindKernel("step");
        step.Call();
        var (fields, kernel) = (Prelude + "a = ti.field(ti.i32, 3)", Step.Replace("b[0] = 1", "pass"));
        Refused("`b`", () => engine.Load("test.py", fields + kernel));
        var report = engine.Load("test.py", fields + kernel, FajinDiscard.WhatCannotBeKept);
        Equal(
            ["a Field Resized", "b Field Discarded", "step Kernel Changed"],
            report
                .Changes.Select(change => $"{change.Name} {change.Subject} {change.Outcome}")
                .OrderBy(line => line)
                .ToArray()
        );
        Equal(2, step.Call().Get<int>());

        Refused("`step`", () => engine.Load("test.py", fields));
        engine.StopUsing("step");
        engine.Load("test.py", fields + "\ndef greet(): pass");
        engine.DeclareInterface("def greet(): ...");
        Refused("greet", () => engine.Load("test.py", fields, FajinDiscard.Everything));
    }

    public static void ACheckFindsEachErrorAndALoadEachWarning()
    {
        using var engine = new FajinEngine(new() { PrintError = _ => { } });
        var findings = engine.Check("mod.py", Prelude + "@ti.kernel\ndef step(): print(a, b)");
        Equal(
            ["mod.py:3:19 True", "mod.py:3:22 True"],
            findings.Select(found => $"{found.File}:{found.Line}:{found.Column} {found.IsError}")
        );
        True(findings[1].Reason.Contains("b") && findings[1].ToString().Contains("print(a, b)"));

        var lossy = Prelude + "x = ti.field(ti.i32, 1)\n@ti.kernel\ndef step(by: ti.f32): x[0] = by";
        engine.Load("mod.py", Prelude);
        Equal([(4, false)], engine.Load("mod.py", lossy).Findings.Select(found => (found.Line, found.IsError)));
    }

    public static void ABoundCallServesManyThreadsThroughAReload()
    {
        using var engine = Loaded(World);
        engine.FindField("rock").WriteBlock<byte>([2], [3, 4]);
        var probe = engine.FindKernel("probe").Bind(new int[1]);
        var totals = new int[4];
        var threads = Enumerable
            .Range(0, 4)
            .Select(n => new Thread(() =>
            {
                var places = Enumerable.Repeat(3, n).ToArray();
                for (var call = 0; call < 500; call++)
                    totals[n] += probe.Call(places).Get<int>();
            }))
            .ToList();
        threads.ForEach(thread => thread.Start());
        engine.Load("test.py", Prelude + World + "# edited");
        threads.ForEach(thread => thread.Join());
        Equal([0, 2000, 4000, 6000], totals);

        Refused("", () => probe.Call(new float[1]));
        engine.Dispose();
        Refused("engine", () => probe.Call(new int[1]));
        probe.Dispose();
        Throws<ObjectDisposedException>("BoundCall", () => probe.Call(new int[1]));
    }
}
