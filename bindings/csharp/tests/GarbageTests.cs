static class GarbageTests
{
    /// <summary>The bytes that this thread allocates in a hundred frames, after a first one.</summary>
    static long GarbageOf(Action frame)
    {
        frame();
        var before = GC.GetAllocatedBytesForCurrentThread();
        for (var n = 0; n < 100; n++)
            frame();
        return GC.GetAllocatedBytesForCurrentThread() - before;
    }

    public static void GarbageIsSeenWhenThereIsSome()
    {
        object? kept = null;
        True(GarbageOf(() => kept = new object()) >= 100 * IntPtr.Size);
    }

    public static void AWarmCallLeavesNoGarbage()
    {
        using var engine = Loaded(
            """
            heat = ti.field(ti.f32, 4)
            @ti.kernel
            def step(points: ti.types.ndarray(ti.math.vec3), grid: ti.types.ndarray(ndim=2), wind: ti.math.vec3,
                     dt: ti.f32, cells: ti.template(), mode: ti.template()) -> tuple[ti.i32, ti.math.vec3]:
                points[0] += wind * dt
                grid[1, 1] += 1
                cells[0] += 1
                return grid[1, 1], points[0]
            """
        );
        var (step, heat) = (engine.FindKernel("step"), engine.FindField("heat"));
        var (points, grid) = (new Vector3[1], new int[4]);
        step.WarmUp(Argument.Of(points), Argument.Of(grid).WithShape(2, 2), Vector3.UnitX, 2f, heat, "calm");
        Equal(0, grid[3]);
        (int, Vector3) result = default;
        Equal(
            0,
            GarbageOf(() =>
            {
                engine.SetDeadline(TimeSpan.FromMinutes(5));
                result = step.Call(
                        Argument.Of(points),
                        Argument.Of(grid).WithShape(2, 2),
                        Vector3.UnitX,
                        2f,
                        heat,
                        "calm"
                    )
                    .Get<(int, Vector3)>();
            })
        );
        Equal((101, new Vector3(202, 0, 0)), result);
    }

    record struct Spark(Vector3 At, bool IsLit);

    public static void AFrameOfRollbackLeavesNoGarbage()
    {
        using var engine = Loaded(
            """
            Spark = ti.types.struct(at=ti.math.vec3, is_lit=ti.u1)
            frames = ti.field(ti.i32, 1)
            @ti.kernel
            def step(sparks: ti.types.ndarray(Spark), model: Spark, places: ti.types.ndarray(ti.math.vec3)) -> ti.i32:
                sparks[0].at += model.at + places[0]
                frames[0] += 1
                return frames[0]
            """
        );
        var (sparks, others, model) = (new Spark[1], new Spark[1], new Spark(Vector3.UnitX, true));
        Field[] fields = [engine.FindField("frames")];
        using var step = engine
            .FindKernel("step")
            .Bind(Argument.Of(sparks), Argument.Value(model), Argument.Of(others).Member("at"));
        using Snapshot whole = new(),
            part = new();
        var frames = 0;
        Equal(
            0,
            GarbageOf(() =>
            {
                engine.Save(whole);
                engine.Save(part, fields);
                frames += step.Call(Argument.Of(sparks), Argument.Value(model), Argument.Of(others).Member("at"))
                    .Get<int>();
                engine.Restore(whole);
                _ = (engine.Checksum(), engine.Checksum(fields));
            })
        );
        Equal((101, 101f), (frames, sparks[0].At.X));
    }

    public static void ReachingAFieldLeavesNoGarbage()
    {
        using var engine = Loaded("heat = ti.field(ti.f32, 4)");
        var (heat, copy, total) = (engine.FindField("heat"), new float[4], 0f);
        int[] origin = [0];
        using var tensor = heat.Pin();
        BlockVisitor<float> add = block => total += block.Cells[0];
        Equal(
            0,
            GarbageOf(() =>
            {
                tensor.AsSpan<float>()[0] = 1;
                heat.CopyTo(copy);
                heat.CopyFrom(copy);
                heat.WriteBlock<float>(origin, copy);
                heat.ForEachBlock(add);
            })
        );
        Equal(101, total);
    }
}
