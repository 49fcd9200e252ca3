#nullable enable
using System;

namespace Fajin
{
    /// <summary>
    /// What a call returned: the numbers of all its vectors, matrices, structs and tuples, in order. It is a copy,
    /// which leaves no garbage unless it has text or more than 16 numbers.
    /// </summary>
    public unsafe struct Results
    {
        private const int MostInline = 16;
        internal const int Most = 1024;

        [ThreadStatic]
        private static Native.Value[]? received;

        private fixed long payloads[MostInline];
        private fixed byte kinds[MostInline];

        /// <summary>All of them, if they do not fit above.</summary>
        private readonly object?[]? objects;

        public int Count { get; }

        /// <summary>Where C writes them. It does so after any callback, so a nested call does no harm.</summary>
        internal static Native.Value[] Received => received ??= new Native.Value[Most];

        internal Results(Native.Value* values, nuint count)
        {
            if (count > Most)
                throw new NotSupportedException($"the call ran, but gave {count} results, and C# takes {Most}");
            this = default;
            Count = (int)count;
            for (var n = 0; n < Count; n++)
            {
                if (n == MostInline || values[n].kind > FajinKind.Float)
                {
                    objects = Values.ToObjects(values, count);
                    return;
                }
                kinds[n] = (byte)values[n].kind;
                payloads[n] = values[n].@as.integer;
            }
        }

        /// <summary>One result, as null, a bool, a long, a ulong, a double or a string.</summary>
        public readonly object? this[int index] =>
            objects is null ? Values.ToObject(Number(index)) : objects[Checked(index)];

        /// <summary>
        /// All of them, as a number, a vector, a matrix, or a tuple or a struct with its members in order.
        /// </summary>
        public readonly T Get<T>()
            where T : unmanaged
        {
            var wanted = Layout.Of<T>().Numbers.Length;
            if (wanted != Count)
                throw new InvalidCastException($"{typeof(T)} has {wanted} numbers, but the call gave {Count}");
            return Get<T>(0);
        }

        /// <summary>As many as a <typeparamref name="T"/> has numbers, from that index on.</summary>
        public readonly T Get<T>(int index)
            where T : unmanaged
        {
            T result = default;
            foreach (var (scalar, offset) in Layout.Of<T>().Numbers)
                Store(Number(index++), scalar, (byte*)&result + offset);
            return result;
        }

        private readonly int Checked(int index) =>
            (uint)index < Count
                ? index
                : throw new ArgumentOutOfRangeException(nameof(index), $"the call gave {Count} results");

        private readonly Native.Value Number(int index) =>
            objects?[Checked(index)] switch
            {
                null when objects is null => new()
                {
                    kind = (FajinKind)kinds[Checked(index)],
                    @as = { integer = payloads[index] },
                },
                bool flag => Values.Of(flag),
                long number => Values.Of(number),
                ulong number => Values.Of(number),
                double number => Values.Of(number),
                null => default,
                _ => Values.Of(null),
            };

        private static void Store(Native.Value value, FajinScalar scalar, byte* place)
        {
            if (value.kind == FajinKind.Bool)
                value = Values.Of((long)value.@as.boolean);
            var isFloat = scalar is FajinScalar.F32 or FajinScalar.F64;
            if (
                value.kind is not (FajinKind.Int or FajinKind.Uint) && !(value.kind == FajinKind.Float && isFloat)
                || scalar == FajinScalar.F16
            )
            {
                throw new InvalidCastException($"a result of the kind {value.kind} cannot be taken as {scalar}");
            }
            var (signed, unsigned) = (value.@as.integer, value.@as.unsigned_integer);
            if (isFloat)
            {
                var real = value.kind switch
                {
                    FajinKind.Int => signed,
                    FajinKind.Uint => unsigned,
                    _ => value.@as.real,
                };
                if (scalar == FajinScalar.F32)
                    *(float*)place = (float)real;
                else
                    *(double*)place = real;
                return;
            }
            var size = Layout.SizeOf(scalar);
            var isSigned = scalar is >= FajinScalar.I8 and <= FajinScalar.I64;
            var largest = scalar == FajinScalar.U1 ? 1 : ulong.MaxValue >> (64 - 8 * size + (isSigned ? 1 : 0));
            var fits =
                value.kind == FajinKind.Int && signed < 0 ? isSigned && ~unsigned <= largest : unsigned <= largest;
            if (!fits)
                throw new OverflowException($"the result {Values.ToObject(value)} does not fit {scalar}");
            // Every platform of fajin's has the low bytes first.
            for (var n = 0; n < size; n++)
                place[n] = (byte)(unsigned >> 8 * n);
        }
    }
}
