static class FieldTests
{
    const string World = """
        columns = ti.field(ti.i32, (2, 3), order='ji', offset=(-1, 5))
        points = ti.Vector.field(3, ti.f32, 2)
        rock = ti.field(ti.i16)
        builder = ti.FieldsBuilder()
        builder.pointer(ti.ij, 8).dense(ti.ij, 2).place(rock)
        builder.finalize()
        rock[3, 4] = 7
        rock[9, 9] = 8

        @ti.kernel
        def total(values: ti.template()) -> ti.i32:
            result = 0
            for i, j in values:
                result += values[i, j]
            return result
        """;

    public static void AFieldIsCopiedAndPassed()
    {
        using var engine = Loaded(World);
        var columns = engine.FindField("columns");
        columns.CopyFrom(new double[] { 1, 2, 3, 4, 5, 6 });
        Equal(21, engine.FindKernel("total").Call(columns).Get<int>());
        var grid = new long[2, 3];
        columns.CopyTo(Argument.Of(grid));
        Equal(4, grid[1, 0]);
        Refused("shape", () => columns.CopyTo(new int[5]));
        Throws<InvalidOperationException>("not an array", () => columns.CopyFrom(3));
    }

    public static void ATensorIsTheFieldsOwnMemoryAndOutlivesTheEngine()
    {
        var engine = Loaded(World);
        var points = engine.FindField("points");
        var tensor = points.Pin();
        tensor.AsSpan<Vector3>()[1].Y = 5;
        var copy = new Vector3[2];
        points.CopyTo(Argument.Of(copy));
        Equal(new(0, 5, 0), copy[1]);
        Throws<InvalidCastException>("F32", () => tensor.AsSpan<int>());
        Throws<InvalidCastException>("6 numbers", () => tensor.AsSpan<Vector4>());

        using var columns = engine.FindField("columns").Pin();
        Equal([2, 3, 4, 8], columns.Shape.Concat(columns.Strides));
        Throws<InvalidOperationException>("not packed", () => columns.AsSpan<int>());

        engine.Dispose();
        Equal(5, tensor.AsSpan<float>()[4]);
        tensor.Dispose();
        tensor.Dispose();
        Throws<ObjectDisposedException>("Tensor", () => tensor.AsSpan<float>());
    }

    public static void ActiveBlocksAreVisited()
    {
        using var engine = Loaded(World);
        var rock = engine.FindField("rock");
        var seen = new List<string>();
        rock.ForEachBlock<short>(block =>
            seen.Add($"{block.Origin[0]},{block.Origin[1]} {block.Shape[1]} {string.Join("", block.Cells.ToArray())}")
        );
        Equal(["2,4 2 0070", "8,8 2 0008"], seen);

        var visits = 0;
        Throws<DivideByZeroException>(
            "mine",
            () => rock.ForEachBlock<short>(_ => throw new DivideByZeroException($"mine {++visits}"))
        );
        Equal(1, visits);
        Throws<InvalidCastException>("I16", () => rock.ForEachBlock<float>(_ => { }));
        Equal(FajinStatus.Busy, Refused("at work", () => rock.ForEachBlock<short>(_ => rock.Destroy())).Status);
        rock.Destroy();
        Refused("destroyed", () => rock.ForEachBlock<short>(_ => { }));
    }

    public static void FieldsAreDescribed()
    {
        using var engine = Loaded(World);
        Equal(
            ["columns i32 False", "points f32[3] False", "rock i16 True"],
            engine.ListFields().Select(field => $"{field.Name} {field.Element} {field.IsSparse}")
        );
        var columns = engine.FindField("columns").Describe();
        Equal([2, 3], columns.Shape);
        Equal([-1, 5], columns.Offset);
    }
}
