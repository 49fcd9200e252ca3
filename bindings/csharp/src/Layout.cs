#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;

namespace Fajin
{
    /// <summary>
    /// Where the numbers of a C# type lie in memory: it is one number, a vector, a matrix or a struct. A member's
    /// offsets count from the start of the outermost struct.
    /// </summary>
    internal sealed class Layout
    {
        public readonly Type Type;

        /// <summary>In the kernel's order: member by member, and row by row.</summary>
        public readonly (FajinScalar Scalar, int Offset)[] Numbers;
        public readonly (string Name, Layout Layout)[] Members;

        /// <summary>Null for a struct, and empty for a number. Strides are in bytes.</summary>
        public readonly (int Extent, int Stride)[]? Axes;
        private volatile StrongBox<Native.Layout>? defined;

        public Layout(
            Type type,
            IEnumerable<(FajinScalar, int)> numbers,
            (string, Layout)[] members,
            (int, int)[]? axes
        )
        {
            (Type, Numbers, Members, Axes) = (type, numbers.ToArray(), members, axes);
        }

        public FajinScalar Scalar => Numbers[0].Scalar;

        public int Offset => Numbers[0].Offset;

        /// <summary>Whether its numbers have one type, and follow each other with no gap.</summary>
        public bool IsPacked => Numbers.Length > 0 && Numbers.SequenceEqual(Run(Scalar, Offset, Numbers.Length));

        public static IEnumerable<(FajinScalar, int)> Run(FajinScalar scalar, int offset, int count) =>
            Enumerable.Range(0, count).Select(n => (scalar, offset + n * SizeOf(scalar)));

        public static int SizeOf(FajinScalar scalar) =>
            scalar switch
            {
                FajinScalar.U1 or FajinScalar.I8 or FajinScalar.U8 => 1,
                FajinScalar.I16 or FajinScalar.U16 or FajinScalar.F16 => 2,
                FajinScalar.I32 or FajinScalar.U32 or FajinScalar.F32 => 4,
                _ => 8,
            };

        public static Layout Of<T>()
            where T : unmanaged => Cache<T>.Layout ?? Cache<T>.Fill();

        public Layout Member(string name)
        {
            foreach (var member in Members)
            {
                if (member.Name == name)
                    return member.Layout;
            }
            var names = string.Join(", ", Members.Select(member => member.Name));
            throw new ArgumentException($"{Type} has no member `{name}`; its members are: {names}", nameof(name));
        }

        /// <summary>Describes it to the C library as a struct. <c>size</c> is that of the outermost one.</summary>
        public Native.Layout Define(int size) => (defined ??= new(DefineAnew(size))).Value;

        private unsafe Native.Layout DefineAnew(int size)
        {
            using var arena = new Arena();
            var members = Members
                .Where(member => member.Layout.Numbers.Length > 0 && member.Layout.Axes is not { Length: > 2 })
                .Select(member => member.Layout.AsMember(member.Name, size, arena))
                .ToArray();
            Native.Layout layout;
            FajinException.Check(
                Native.fajin_define_layout((nuint)size, arena.Pin(members), (nuint)members.Length, &layout)
            );
            return layout;
        }

        private unsafe Native.LayoutMember AsMember(string name, int size, Arena arena)
        {
            var member = new Native.LayoutMember { name = arena.Text(name, nameof(name)) };
            if (Axes is null || !IsPacked)
            {
                member.inner = Define(size);
                return member;
            }
            (member.offset, member.scalar, member.rank) = ((nuint)Offset, Scalar, (nuint)Axes.Length);
            member.shape = arena.Pin(Axes.Select(axis => (nuint)axis.Extent).ToArray());
            return member;
        }

        /// <summary>Views fajin's own numbers as items of a number, vector or matrix type.</summary>
        public static unsafe Span<T> View<T>(void* numbers, FajinScalar scalar, long count)
            where T : unmanaged
        {
            var size = SizeOf(scalar);
            if (ScalarOf<T>() != scalar || count * size % sizeof(T) != 0)
            {
                throw new InvalidCastException($"{count} numbers of the type {scalar} are not an array of {typeof(T)}");
            }
            return new Span<T>(numbers, checked((int)(count * size / sizeof(T))));
        }

        /// <summary>The type of the numbers in a number, vector or matrix type that has no gaps.</summary>
        public static FajinScalar ScalarOf<T>()
            where T : unmanaged
        {
            var layout = Of<T>();
            return Cache<T>.IsOnlyNumbers
                ? layout.Scalar
                : throw new InvalidCastException($"{typeof(T)} is not just numbers of one type");
        }

        private static class Cache<T>
            where T : unmanaged
        {
            public static volatile Layout? Layout;
            public static bool IsOnlyNumbers;

            /// <summary>Not a static constructor, which would hide its exception inside another.</summary>
            public static unsafe Layout Fill()
            {
                var layout = LayoutReader.Read<T>();
                IsOnlyNumbers = layout.IsPacked && layout.Numbers.Length * SizeOf(layout.Scalar) == sizeof(T);
                return Layout = layout;
            }
        }
    }
}
