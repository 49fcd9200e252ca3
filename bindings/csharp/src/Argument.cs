#nullable enable
using System;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Fajin
{
    /// <summary>
    /// What a kernel is given. Numbers, strings, fields and arrays of common types convert to it, and
    /// <see cref="Of{T}(Span{T})"/> lends any other array. An array is pinned for one call, and never copied.
    /// </summary>
    public unsafe ref struct Argument
    {
        private const int MostOuterAxes = 4;
        private const int MostAxes = MostOuterAxes + 4;
        private const int LargestValue = 64;

        /// <summary>What C points at during a call.</summary>
        internal struct Room
        {
            public Native.Buffer Buffer;
            public Native.Structs Structs;
            public fixed long Shape[MostAxes],
                Strides[MostAxes],
                Value[LargestValue / sizeof(long)];
        }

        private struct Inline
        {
            // An array's shape, or a small value.
            public fixed long Words[LargestValue / sizeof(long)];
        }

        /// <summary>Passing the same string again then leaves no garbage.</summary>
        private static readonly ConditionalWeakTable<string, byte[]> EncodedTexts = new();

        /// <summary>The first byte of an array or a text, by which it is pinned.</summary>
        internal ReadOnlySpan<byte> Start;
        private Native.Value value;
        private Layout? item;
        private int itemSize;

        /// <summary>Zero for one vector, matrix or struct.</summary>
        private int rank;
        private bool isReadOnly,
            isStructs;
        private Inline inline;

        /// <summary>Lends an array of numbers, vectors, matrices or structs.</summary>
        public static Argument Of<T>(Span<T> items)
            where T : unmanaged => Lend<T>(items, isReadOnly: false);

        /// <summary>Lends an array that no kernel may write.</summary>
        public static Argument Of<T>(ReadOnlySpan<T> items)
            where T : unmanaged => Lend(items, isReadOnly: true);

        /// <inheritdoc cref="Of{T}(Span{T})"/>
        public static Argument Of<T>(T[] items)
            where T : unmanaged => Of(Required(items).AsSpan());

        /// <inheritdoc cref="Of{T}(Span{T})"/>
        public static Argument Of<T>(T[,] items)
            where T : unmanaged
        {
            var all = Required(items).Length == 0 ? default : MemoryMarshal.CreateSpan(ref items[0, 0], items.Length);
            return Of(all).WithShape(items.GetLength(0), items.GetLength(1));
        }

        /// <inheritdoc cref="Of{T}(Span{T})"/>
        public static Argument Of<T>(T[,,] items)
            where T : unmanaged
        {
            var all =
                Required(items).Length == 0 ? default : MemoryMarshal.CreateSpan(ref items[0, 0, 0], items.Length);
            return Of(all).WithShape(items.GetLength(0), items.GetLength(1), items.GetLength(2));
        }

        /// <summary>Passes a copy of one vector, matrix or struct. It leaves garbage if it has over 64 bytes.</summary>
        public static Argument Value<T>(T value)
            where T : unmanaged
        {
            var argument =
                sizeof(T) > LargestValue ? Of(new[] { value }) : new() { item = Layout.Of<T>(), itemSize = sizeof(T) };
            (argument.rank, argument.isReadOnly) = (0, true);
            if (sizeof(T) <= LargestValue)
                *(T*)argument.inline.Words = value;
            return argument;
        }

        /// <summary>Gives an array rows and columns. The last index is fastest.</summary>
        public readonly Argument WithShape(int rows, int columns) => Reshaped(2, rows, columns, 1, 1);

        /// <inheritdoc cref="WithShape(int, int)"/>
        public readonly Argument WithShape(int i, int j, int k) => Reshaped(3, i, j, k, 1);

        /// <inheritdoc cref="WithShape(int, int)"/>
        public readonly Argument WithShape(int i, int j, int k, int l) => Reshaped(4, i, j, k, l);

        /// <summary>Lends one member of each struct, by the name that kernels know.</summary>
        public readonly Argument Member(string name)
        {
            var member = this;
            (member.item, member.isStructs) = (Item.Member(name), false);
            return member;
        }

        /// <summary>Lends items as structs, though their members are named as a vector's or a matrix's are.</summary>
        public readonly Argument AsStructs()
        {
            if (Item.Members.Length == 0)
                throw new InvalidOperationException($"{Item.Type} has no members");
            var structs = this;
            structs.isStructs = true;
            return structs;
        }

        /// <summary>Makes it an error for a kernel to write the array.</summary>
        public readonly Argument AsReadOnly()
        {
            var guarded = this;
            guarded.isReadOnly = true;
            return guarded;
        }

        public static implicit operator Argument(bool flag) => new() { value = Values.Of(flag) };

        public static implicit operator Argument(int number) => new() { value = Values.Of(number) };

        public static implicit operator Argument(uint number) => new() { value = Values.Of((long)number) };

        public static implicit operator Argument(byte number) => (int)number;

        public static implicit operator Argument(ushort number) => (int)number;

        public static implicit operator Argument(long number) => new() { value = Values.Of(number) };

        public static implicit operator Argument(ulong number) => new() { value = Values.Of(number) };

        public static implicit operator Argument(double number) => new() { value = Values.Of(number) };

        public static implicit operator Argument(string text) =>
            new()
            {
                value = Values.Of(null),
                Start = EncodedTexts.GetValue(
                    text ?? throw new ArgumentNullException(nameof(text)),
                    key => Native.Encode(key, "text")
                ),
            };

        public static implicit operator Argument(Field field) =>
            new()
            {
                value =
                {
                    kind = FajinKind.Field,
                    @as = { field = (field ?? throw new ArgumentNullException(nameof(field))).Handle },
                },
            };

        public static implicit operator Argument(Vector2 vector) => Value(vector);

        public static implicit operator Argument(Vector3 vector) => Value(vector);

        public static implicit operator Argument(Vector4 vector) => Value(vector);

        public static implicit operator Argument(byte[] items) => Of(items);

        public static implicit operator Argument(int[] items) => Of(items);

        public static implicit operator Argument(float[] items) => Of(items);

        public static implicit operator Argument(double[] items) => Of(items);

        private readonly Layout Item => item ?? throw new InvalidOperationException("the argument is not an array");

        private static T Required<T>(T? items)
            where T : class => items ?? throw new ArgumentNullException(nameof(items));

        private static Argument Lend<T>(ReadOnlySpan<T> items, bool isReadOnly)
            where T : unmanaged
        {
            var argument = new Argument
            {
                item = Layout.Of<T>(),
                itemSize = sizeof(T),
                rank = 1,
                isReadOnly = isReadOnly,
            };
            // Only the first item, since an array can have more bytes than a span can count.
            argument.Start = items.IsEmpty ? default : MemoryMarshal.AsBytes(items.Slice(0, 1));
            argument.inline.Words[0] = items.Length;
            return argument;
        }

        private readonly Argument Reshaped(int newRank, int i, int j, int k, int l)
        {
            if (rank == 0)
                throw new InvalidOperationException("the argument is not an array");
            var (own, count) = (inline, 1L);
            for (var axis = 0; axis < rank; axis++)
                count *= own.Words[axis];
            // A product of doubles cannot wrap round to the count.
            if ((i | j | k | l) < 0 || (double)i * j * k * l != count)
            {
                var shape = string.Join(", ", new[] { i, j, k, l }[..newRank]);
                throw new ArgumentException($"an array of {count} items cannot have the shape ({shape})");
            }
            var shaped = this;
            shaped.rank = newRank;
            var extents = shaped.inline.Words;
            (extents[0], extents[1], extents[2], extents[3]) = (i, j, k, l);
            return shaped;
        }

        /// <summary><c>start</c> is where <see cref="Start"/> has been pinned.</summary>
        internal readonly Native.Value Describe(byte* start, Room* room)
        {
            if (item is null)
                return value.kind == FajinKind.Text ? Values.Of(start) : value;
            return isStructs || item.Axes is null
                ? new() { kind = FajinKind.Structs, @as = { structs = DescribeStructs(start, room) } }
                : new() { kind = FajinKind.Buffer, @as = { buffer = DescribeNumbers(item.Axes, start, room) } };
        }

        private readonly Native.Structs* DescribeStructs(byte* start, Room* room)
        {
            var items = DescribeItems(start, room);
            room->Structs = new()
            {
                data = items->data,
                layout = Item.Define(itemSize),
                rank = items->rank,
                shape = items->shape,
                strides = items->strides,
                read_only = items->read_only,
            };
            return &room->Structs;
        }

        private readonly Native.Buffer* DescribeNumbers((int, int)[] axes, byte* start, Room* room)
        {
            if (rank + axes.Length > MostAxes)
                throw new ArgumentException($"the array has more than {MostAxes} axes");
            var buffer = DescribeItems(start, room);
            buffer->data = (byte*)buffer->data + Item.Offset;
            buffer->scalar = Item.Scalar;
            foreach (var (extent, stride) in axes)
            {
                buffer->shape[buffer->rank] = (nuint)extent;
                buffer->strides[buffer->rank++] = stride;
            }
            return buffer;
        }

        private readonly Native.Buffer* DescribeItems(byte* start, Room* room)
        {
            var own = (Inline*)room->Value;
            *own = inline;
            var buffer = &room->Buffer;
            *buffer = new()
            {
                // An empty array has no address, and is given one that is aligned.
                data = start != null ? start : own,
                rank = (nuint)rank,
                shape = (nuint*)room->Shape,
                strides = (nint*)room->Strides,
                read_only = (byte)(isReadOnly ? 1 : 0),
            };
            nint stride = itemSize;
            for (var axis = rank - 1; axis >= 0; axis--)
            {
                buffer->shape[axis] = (nuint)own->Words[axis];
                buffer->strides[axis] = stride;
                stride *= (nint)Math.Max(own->Words[axis], 1);
            }
            return buffer;
        }
    }
}
