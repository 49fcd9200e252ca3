using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static class StructTests
{
    const string Kernels = """
        vec3 = ti.math.vec3
        Body = ti.types.struct(mass=ti.f64, at=vec3)
        Unit = ti.types.struct(max_speed=ti.f32, is_alive=ti.u1, body=Body, hp=ti.i16, team=ti.u8, weights=ti.math.vec2)
        stored = Body.field(shape=2)

        @ti.kernel
        def advance(units: ti.types.ndarray(Unit)):
            for I in ti.grouped(units):
                if units[I].is_alive:
                    units[I].body.at.y += units[I].max_speed * units[I].weights[1]
                    units[I].body.mass *= 2
                    units[I].hp -= units[I].team
                    units[I].is_alive = units[I].hp > 0

        @ti.kernel
        def weigh(bodies: ti.types.ndarray(Body)) -> ti.f64:
            return bodies[0].mass + bodies[1].mass

        @ti.kernel
        def raised(unit: Unit) -> Body:
            return Body(mass=unit.body.mass + unit.hp, at=unit.body.at + 1)

        @ti.kernel
        def clear(values: ti.types.ndarray()):
            for I in ti.grouped(values):
                values[I] = 0

        @ti.kernel
        def swap(points: ti.types.ndarray(ti.types.struct(x=ti.f32, y=ti.f32))):
            for i in points:
                points[i].x, points[i].y = points[i].y, points[i].x
        """;

    enum Team : byte
    {
        Red = 3,
    }

    record struct Body(double Mass, Vector3 At);

    /// <summary>Marshalling would lay it out otherwise, for its bool and its char.</summary>
    unsafe struct Unit
    {
        public bool IsAlive;
        public char Letter;
        public Team team;

        [FajinName("hp")]
        public short HitPoints;
        public void* Owner;
        public int? Target;
        public Body Body;
        public fixed float Weights[2];
        readonly float m_MaxSpeed;
        public Matrix4x4 Unused;

        public Unit(bool isAlive, short hitPoints)
        {
            (IsAlive, Letter, team, HitPoints, Target, m_MaxSpeed) = (isAlive, 'ü', Team.Red, hitPoints, 9, 4);
            (Body, Weights[1]) = (new(1.5, new(1, 2, 3)), 0.5f);
        }
    }

    [StructLayout(LayoutKind.Auto)]
    struct Reordered
    {
        public byte Flag;
        public Vector3 At;
        public double Mass;
    }

    [StructLayout(LayoutKind.Sequential, Pack = 1)]
    struct Packed
    {
        public byte Flag;
        public double Mass;
        public Vector3 At;
    }

    [StructLayout(LayoutKind.Explicit)]
    struct Union
    {
        [FieldOffset(0)]
        public Vector3 At;

        [FieldOffset(16)]
        public double Mass;

        [FieldOffset(16), FajinIgnore]
        public long Bits;
    }

    struct Misshapen
    {
        [FajinShape(4)]
        public Vector3 At;
    }

    record struct Light(float Mass, Vector3 At);

    record struct Nowhere(double Mass);

    public static void MembersAreFoundByNameWhereTheyLie()
    {
        foreach (var tier in new[] { FajinTier.Interpreter, FajinTier.Jit })
        {
            using var engine = Loaded(Kernels, new() { Tier = tier });
            var units = Enumerable.Range(0, 102).Select(n => new Unit(n % 3 > 0, (short)(n % 3 * 3))).ToArray();
            engine.FindKernel("advance").Call(Argument.Of(units).WithShape(6, 17));
            Body still = new(1.5, new(1, 2, 3)),
                moved = new(3, new(1, 4, 3));
            for (var n = 0; n < units.Length; n++)
            {
                var expected = new[] { (false, 0, still), (false, 0, moved), (true, 3, moved) }[n % 3];
                Equal(expected, (units[n].IsAlive, units[n].HitPoints, units[n].Body));
                True(units[n] is { Letter: 'ü', Target: 9 });
            }
        }
    }

    public static void AnyLayoutThatIsAlignedServes()
    {
        using var engine = Loaded(Kernels);
        var weigh = engine.FindKernel("weigh");
        Equal(
            3,
            weigh
                .Call(
                    Argument.Of(
                        new Reordered[]
                        {
                            new() { Mass = 1 },
                            new() { Mass = 2 },
                        }
                    )
                )
                .Get<double>()
        );
        Equal(
            7,
            weigh
                .Call(
                    Argument.Of(
                        new Union[]
                        {
                            new() { Mass = 3 },
                            new() { Mass = 4 },
                        }
                    )
                )
                .Get<double>()
        );
        Refused("pack", () => weigh.Call(Argument.Of(new Packed[2])));
        Refused("mass", () => weigh.Call(Argument.Of(new Light[2])));
        Refused("at", () => weigh.Call(Argument.Of(new Nowhere[2])));
        Throws<NotSupportedException>("FajinShape", () => Argument.Of(new Misshapen[2]));
    }

    public static void OneMemberOfEachIsAnArray()
    {
        using var engine = Loaded(Kernels);
        Unit[] units = [new(true, 5), new(true, 6)];
        Equal(3, engine.FindKernel("weigh").Call(Argument.Of(units).Member("body")).Get<double>());
        engine.FindKernel("clear").Call(Argument.Of(units).Member("body").Member("at"));
        Equal((new Body(1.5, Vector3.Zero), 6), (units[1].Body, (int)units[1].HitPoints));
        Throws<ArgumentException>("is_alive, letter, team, hp", () => Argument.Of(units).Member("HitPoints"));
    }

    public static void OneStructGoesInAndComesOut()
    {
        using var engine = Loaded(Kernels + "\n@ti.kernel\ndef mass(body: Body) -> ti.f64:\n    return body.mass");
        Equal(new(6.5, new(2, 3, 4)), engine.FindKernel("raised").Call(Argument.Value(new Unit(true, 5))).Get<Body>());
        Equal(8, engine.FindKernel("mass").Call(Argument.Value(new Reordered { Mass = 8 })).Get<double>());
    }

    public static void AVectorCanBeLentAsAStruct()
    {
        using var engine = Loaded(Kernels);
        Vector2[] points = [new(1, 2)];
        engine.FindKernel("swap").Call(Argument.Of(points).AsStructs());
        engine.FindKernel("swap").Call(Argument.Of(new Vector2[0]).AsStructs());
        Equal(new(2, 1), points[0]);
        Refused("read-only", () => engine.FindKernel("swap").Call(Argument.Of(points).AsStructs().AsReadOnly()));
    }

    public static void AFieldOfStructsIsCopiedByName()
    {
        using var engine = Loaded(Kernels);
        var (stored, masses) = (engine.FindField("stored"), new Nowhere[2]);
        stored.CopyFrom(Argument.Of(new Body[] { new(1, Vector3.One), new(2, Vector3.One) }));
        stored.CopyTo(Argument.Of(masses));
        Equal([new(1), new(2)], masses);
    }

#if NET
    [InlineArray(3)]
    struct Three<T>
    {
        T first;
    }

    struct Modern
    {
        public Half Glow;
        public Three<Vector2> Corners;
    }

    public static void HalvesAndInlineArraysAreKnown()
    {
        using var engine = Loaded(
            """
            @ti.kernel
            def shine(items: ti.types.ndarray(ti.types.struct(glow=ti.f16, corners=ti.types.matrix(3, 2, ti.f32)))):
                items[1].corners[2, 0] = items[1].glow
            """
        );
        Modern[] items = [default, new() { Glow = (Half)1.5 }];
        engine.FindKernel("shine").Call(Argument.Of(items));
        Equal(1.5f, items[1].Corners[2].X);
    }
#endif
}
