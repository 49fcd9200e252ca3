#nullable enable
using System;
using System.Collections;
using System.Linq;
using System.Runtime.CompilerServices;

namespace Fajin
{
    /// <summary>Converts between objects and the C library's values.</summary>
    internal static unsafe class Values
    {
        /// <summary>The C library's own limit. It also ends a list that holds itself.</summary>
        private const int DeepestList = 64;

        public static Native.Value Of(bool flag) =>
            new() { kind = FajinKind.Bool, @as = { boolean = (byte)(flag ? 1 : 0) } };

        public static Native.Value Of(long number) => new() { kind = FajinKind.Int, @as = { integer = number } };

        public static Native.Value Of(ulong number) =>
            new() { kind = FajinKind.Uint, @as = { unsigned_integer = number } };

        public static Native.Value Of(double number) => new() { kind = FajinKind.Float, @as = { real = number } };

        public static Native.Value Of(byte* text) => new() { kind = FajinKind.Text, @as = { text = text } };

        public static Native.Value FromObject(object? value, Arena arena, int depth = 0) =>
            value switch
            {
                null => default,
                bool flag => Of(flag),
                string text => Of(arena.Text(text, nameof(value))),
                float or double => Of(Convert.ToDouble(value)),
                IConvertible number when number.GetTypeCode() == TypeCode.UInt64 => Of(number.ToUInt64(null)),
                sbyte or byte or short or ushort or int or uint or long or Enum => Of(Convert.ToInt64(value)),
                ITuple tuple => List(Enumerable.Range(0, tuple.Length).Select(n => tuple[n]), arena, depth),
                IList items when items is not Array { Rank: > 1 } => List(items, arena, depth),
                _ => throw new ArgumentException(
                    $"a program cannot take a {value.GetType()}; give null, a number, a string, a tuple or a list"
                ),
            };

        private static Native.Value List(IEnumerable items, Arena arena, int depth)
        {
            if (depth == DeepestList)
                throw new ArgumentException($"lists are nested more than {DeepestList} deep");
            var values = items.Cast<object?>().Select(item => FromObject(item, arena, depth + 1)).ToArray();
            var list = new Native.List { items = arena.Pin(values), count = (nuint)values.Length };
            return new() { kind = FajinKind.List, @as = { list = list } };
        }

        public static object? ToObject(Native.Value value) =>
            value.kind switch
            {
                FajinKind.None => null,
                FajinKind.Bool => value.@as.boolean != 0,
                FajinKind.Int => value.@as.integer,
                FajinKind.Uint => value.@as.unsigned_integer,
                FajinKind.Float => value.@as.real,
                FajinKind.Text => Native.Decode(value.@as.text),
                FajinKind.List => ToObjects(value.@as.list.items, value.@as.list.count),
                _ => throw new NotSupportedException($"the C library gave a value of an unknown kind, {value.kind}"),
            };

        public static object?[] ToObjects(Native.Value* values, nuint count) => Native.ToArray(values, count, ToObject);
    }
}
