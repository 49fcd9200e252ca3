using System.Runtime.InteropServices;

static class CallTests
{
    const string Kernels = """
        @ti.kernel
        def mix(a: ti.i8, b: ti.u64, c: ti.math.vec2) -> tuple[ti.i32, ti.u64, ti.math.vec2]:
            return a, b, c * 2

        @ti.kernel
        def number(grid: ti.types.ndarray(ndim=2)):
            for i, j in grid:
                grid[i, j] = 10 * i + j

        @ti.kernel
        def scale(values: ti.types.ndarray(), factor: ti.f32):
            for I in ti.grouped(values):
                values[I] *= factor

        @ti.kernel
        def lift(points: ti.types.ndarray(ti.math.vec3, ndim=1), by: ti.math.vec3):
            for i in points:
                points[i] += by

        @ti.kernel
        def corners(each: ti.types.ndarray(ti.math.mat2), one: ti.math.mat2) -> ti.math.mat2:
            each[1][0, 1] = one[0, 1]
            return each[1]

        def same(*values):
            return values

        def count_to(end):
            return list(range(end))
        """;

    /// <summary>Column by column, as Unity's Matrix4x4 is.</summary>
    struct UnityMatrix
    {
        public float m00,
            m10,
            m01,
            m11;
    }

    struct RowMatrix
    {
        public float M11,
            M12,
            M21,
            M22;
    }

    [FajinShape(2, 2)]
    struct Basis
    {
        public Vector2 Top,
            Bottom;
    }

    [StructLayout(LayoutKind.Explicit)]
    struct Color32
    {
        [FieldOffset(0)]
        int rgba;

        [FieldOffset(0)]
        public byte r;

        [FieldOffset(1)]
        public byte g;

        [FieldOffset(2)]
        public byte b;

        [FieldOffset(3)]
        public byte a;
    }

    enum Rock : short
    {
        Air,
        Clay,
    }

    public static void NumbersAndVectorsGoInAndComeOutOnEachTier()
    {
        foreach (var tier in new[] { FajinTier.Auto, FajinTier.Interpreter, FajinTier.Jit })
        {
            using var engine = Loaded(Kernels, new() { Tier = tier });
            var results = engine.FindKernel("mix").Call(-3, ulong.MaxValue, new Vector2(0.5f, 4));
            Equal((-3, ulong.MaxValue, new Vector2(1, 8)), results.Get<(int, ulong, Vector2)>());
            Equal(new Vector2(1, 8), results.Get<Vector2>(2));
            Equal((4, -3.0, (object?)8.0), (results.Count, results.Get<double>(0), results[3]));
        }
    }

    public static void EachKindOfNumberAndTextIsPassedAsItIs()
    {
        using var engine = Loaded(Kernels);
        var results = engine
            .FindKernel("same")
            .Call(
                true,
                (sbyte)-1,
                (byte)200,
                (short)-3,
                (ushort)60000,
                -5,
                uint.MaxValue,
                long.MinValue,
                ulong.MaxValue,
                0.5f,
                0.1,
                "größe 🦜",
                "",
                14,
                15,
                16
            );
        object?[] expected =
        [
            true,
            -1L,
            200L,
            -3L,
            60000L,
            -5L,
            4294967295L,
            long.MinValue,
            ulong.MaxValue,
            0.5,
            0.1,
            "größe 🦜",
            "",
            14L,
            15L,
            16L,
        ];
        Equal(expected, Enumerable.Range(0, results.Count).Select(n => results[n]));
        Equal((true, (sbyte)-1, (byte)200), results.Get<(bool, sbyte, byte)>(0));
    }

    public static void ResultsOutliveLaterCalls()
    {
        using var engine = Loaded(Kernels);
        var (same, countTo) = (engine.FindKernel("same"), engine.FindKernel("count_to"));
        var (number, text, many) = (same.Call(1), same.Call("first"), countTo.Call(1024));
        same.Call("other");
        Equal((1, (object?)"first", 1023), (number.Get<int>(), text[0], many.Get<int>(1023)));
        Throws<NotSupportedException>("1025 results", () => countTo.Call(1025));
    }

    public static void AResultThatDoesNotFitIsRefused()
    {
        using var engine = Loaded(Kernels);
        var same = engine.FindKernel("same");
        Equal((sbyte.MinValue, sbyte.MaxValue, Rock.Clay), same.Call(-128, 127, 1).Get<(sbyte, sbyte, Rock)>());
        Throws<OverflowException>("128", () => same.Call(128).Get<sbyte>());
        Throws<OverflowException>("-129", () => same.Call(-129).Get<sbyte>());
        Throws<OverflowException>("-1", () => same.Call(-1).Get<ulong>());
        Throws<OverflowException>("I64", () => same.Call(ulong.MaxValue).Get<long>());
        Throws<InvalidCastException>("Float", () => same.Call(1.5).Get<int>());
        Throws<InvalidCastException>("Text", () => same.Call("1").Get<int>());
        Throws<InvalidCastException>("gave 2", () => same.Call(1, 2).Get<Vector3>());
        Throws<ArgumentOutOfRangeException>("gave 2", () => same.Call(1, 2).Get<Vector2>(1));
    }

    public static void ArraysAndSpansAreWrittenInPlace()
    {
        using var engine = Loaded(Kernels);
        var (scale, number) = (engine.FindKernel("scale"), engine.FindKernel("number"));
        float[] values = [1, 2, 3, 4];
        scale.Call(values, 2);
        scale.Call(Argument.Of(values.AsSpan(1, 2)), 10);
        scale.Call(Array.Empty<float>(), 2);
        Equal([2, 40, 60, 8], values);

        Span<short> stack = stackalloc short[6];
        number.Call(Argument.Of(stack).WithShape(2, 3));
        Equal([0, 1, 2, 10, 11, 12], stack.ToArray());
        var (grid, cube) = (new Rock[3, 2], new double[2, 3, 4]);
        cube[1, 2, 3] = 4;
        number.Call(Argument.Of(grid));
        number.Call(Argument.Of(new int[0, 5]));
        scale.Call(Argument.Of(cube), 0.5);
        Equal(((Rock)21, 2.0), (grid[2, 1], cube[1, 2, 3]));
    }

    public static void BadArraysAreRefused()
    {
        using var engine = Loaded(Kernels);
        var scale = engine.FindKernel("scale");
        float[] values = [1, 2];
        Refused("read-only", () => scale.Call(Argument.Of((ReadOnlySpan<float>)values), 2));
        Refused("read-only", () => scale.Call(Argument.Of(values).AsReadOnly(), 2));
        Throws<ArgumentException>("(2, 2)", () => Argument.Of(values).WithShape(2, 2));
        Throws<ArgumentException>("(-1, -2)", () => Argument.Of(values).WithShape(-1, -2));
        Throws<ArgumentException>("0 items", () => Argument.Of(new int[0]).WithShape(65536, 65536, 65536, 65536));
        Throws<ArgumentNullException>("items", () => scale.Call((float[])null!, 2));
        Equal([1, 2], values);
    }

    public static void VectorsAndMatricesAreKnownByTheirMembers()
    {
        using var engine = Loaded(Kernels);
        var (lift, corners) = (engine.FindKernel("lift"), engine.FindKernel("corners"));
        Vector3[] points = [new(1, 2, 3), new(4, 5, 6)];
        lift.Call(Argument.Of(points), Vector3.UnitY);
        Equal([new(1, 3, 3), new(4, 6, 6)], points);

        var pixels = new Color32[2];
        engine.FindKernel("number").Call(Argument.Of(pixels));
        Equal((10, 13), (pixels[1].r, pixels[1].a));

        var (columns, rows, bases) = (new UnityMatrix[2], new RowMatrix[2], new Basis[2]);
        var result = corners.Call(Argument.Of(columns), Argument.Value(new RowMatrix { M12 = 7 }));
        corners.Call(Argument.Of(rows), Argument.Value(new UnityMatrix { m01 = 8 }));
        corners.Call(Argument.Of(bases), Argument.Value(new Basis { Top = new(0, 9) }));
        Equal((7f, 8f, 9f), (columns[1].m01, rows[1].M12, bases[1].Top.Y));
        Equal((7f, 7f), (result.Get<UnityMatrix>().m01, result.Get<RowMatrix>().M12));
    }

    public static void AnArrayStaysPutWhileTheCollectorCompacts()
    {
        using var engine = Loaded(Kernels + "\ndef later(values):\n    collect()\n    scale(values, 3)");
        var litter = Enumerable.Range(0, 100).Select(_ => new byte[100]).ToList();
        float[] values = [1, 2];
        engine.DefineFunction(
            "collect",
            _ =>
            {
                litter.Clear();
                GC.Collect(GC.MaxGeneration, GCCollectionMode.Forced, blocking: true, compacting: true);
                return null;
            }
        );
        engine.FindKernel("later").Call(values);
        Equal([3, 6], values);
    }

    public static void KernelsAreListedWithTheirTypes()
    {
        using var engine = Loaded(Kernels);
        var kernels = engine.ListKernels().ToDictionary(kernel => kernel.Name);
        Equal(["a", "b", "c"], kernels["mix"].Parameters.Select(parameter => parameter.Name));
        Equal(["i32", "u64", "f32[2]"], kernels["mix"].Results.Select(type => type.ToString()));
        var each = kernels["corners"].Parameters[0].Type;
        Equal((FajinTypeKind.Array, -1, FajinScalar.F32), (each.Kind, each.Rank, each.Element!.Scalar));
        Equal([2, 2], each.Element.Shape);
    }
}
