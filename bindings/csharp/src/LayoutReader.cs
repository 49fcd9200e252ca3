#nullable enable
using System;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Text.RegularExpressions;

namespace Fajin
{
    /// <summary>
    /// Finds a type's layout by reflection. <c>Marshal.OffsetOf</c> describes a marshalled copy, in which a bool has
    /// four bytes, and IL2CPP cannot emit code. So this sets one number in a struct of zeros, and sees which byte
    /// changed.
    /// </summary>
    internal static class LayoutReader
    {
        private static readonly (string, Layout)[] NoMembers = Array.Empty<(string, Layout)>();
        private static readonly (int, int)[] NoAxes = Array.Empty<(int, int)>();

        public static Layout Read<T>()
            where T : unmanaged => Read(default(T), FirstSetByte<T>);

        private static unsafe int FirstSetByte<T>(object boxed)
            where T : unmanaged
        {
            var value = (T)boxed;
            return Array.FindIndex(new Span<byte>(&value, sizeof(T)).ToArray(), part => part != 0);
        }

        /// <summary>
        /// <c>locate</c> puts a value in the place of <c>zero</c>, and gives the offset of its set byte.
        /// </summary>
        private static Layout Read(object zero, Func<object, int> locate)
        {
            var type = zero.GetType();
            if (type.IsPrimitive || type.IsEnum)
            {
                var (scalar, one) = Primitive(type.IsEnum ? Enum.GetUnderlyingType(type) : type);
                return new Layout(
                    type,
                    new[] { (scalar, locate(type.IsEnum ? Enum.ToObject(type, one) : one)) },
                    NoMembers,
                    NoAxes
                );
            }

            var members = FieldsOf(type)
                .Select(field => (Name: NameOf(field), Layout: ReadField(field, zero, locate)))
                .ToArray();
            var plain = new Layout(type, members.SelectMany(member => member.Layout.Numbers), members, null);
            if (type.FullName is "System.Half" or "Unity.Mathematics.half")
            {
                return new Layout(type, new[] { (FajinScalar.F16, plain.Offset) }, NoMembers, NoAxes);
            }
            var whole = InlineLength(type) is int length
                ? Repeated(members[0].Layout, length, type)
                : VectorOrMatrix(plain);
            return Shaped(whole, type);
        }

        private static Layout ReadField(FieldInfo field, object zero, Func<object, int> locate)
        {
            var layout = Read(
                field.GetValue(zero),
                value =>
                {
                    var owner = RuntimeHelpers.GetObjectValue(zero);
                    field.SetValue(owner, value);
                    return locate(owner);
                }
            );
            if (field.GetCustomAttribute<FixedBufferAttribute>() is { } buffer)
            {
                layout = Repeated(layout.Members[0].Layout, buffer.Length, field.FieldType);
            }
            return Shaped(layout, field);
        }

        /// <summary>Gives a value too, in which only the lowest bit is set.</summary>
        private static (FajinScalar, object) Primitive(Type type) =>
            Type.GetTypeCode(type) switch
            {
                TypeCode.Boolean => (FajinScalar.U1, true),
                TypeCode.SByte => (FajinScalar.I8, (sbyte)1),
                TypeCode.Int16 => (FajinScalar.I16, (short)1),
                TypeCode.Int32 => (FajinScalar.I32, 1),
                TypeCode.Int64 => (FajinScalar.I64, 1L),
                TypeCode.Byte => (FajinScalar.U8, (byte)1),
                TypeCode.Char => (FajinScalar.U16, (char)1),
                TypeCode.UInt16 => (FajinScalar.U16, (ushort)1),
                TypeCode.UInt32 => (FajinScalar.U32, 1u),
                TypeCode.UInt64 => (FajinScalar.U64, 1ul),
                TypeCode.Single => (FajinScalar.F32, float.Epsilon),
                TypeCode.Double => (FajinScalar.F64, double.Epsilon),
                _ when type == typeof(IntPtr) => (IntPtr.Size == 8 ? FajinScalar.I64 : FajinScalar.I32, (IntPtr)1),
                _ => (IntPtr.Size == 8 ? FajinScalar.U64 : FajinScalar.U32, (UIntPtr)1),
            };

        /// <summary>
        /// Leaves out pointers and nullables, and the private side of a union such as Unity's Color32.
        /// </summary>
        private static FieldInfo[] FieldsOf(Type type)
        {
            var fields = type.GetFields(BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic);
            var onlyPublic = type.IsExplicitLayout && fields.Any(field => field.IsPublic);
            return fields
                .Where(field => field.FieldType.IsValueType && Nullable.GetUnderlyingType(field.FieldType) is null)
                .Where(field => field.IsPublic || !onlyPublic)
                .Where(field => !field.IsDefined(typeof(FajinIgnoreAttribute)))
                .OrderBy(field => field.MetadataToken)
                .ToArray();
        }

        private static string NameOf(FieldInfo field)
        {
            if (field.GetCustomAttribute<FajinNameAttribute>() is { } given)
                return given.Name;
            // A property's field is called <Name>k__BackingField.
            var name = Regex.Replace(field.Name, "^(<|m_|_)|>.*", "");
            return Regex.Replace(name, "(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_").ToLowerInvariant();
        }

        /// <summary>The attribute is newer than .NET Standard, so it is found by name.</summary>
        private static int? InlineLength(Type type)
        {
            var inline = type.GetCustomAttributes(false)
                .FirstOrDefault(found => found.GetType().Name == "InlineArrayAttribute");
            return (int?)inline?.GetType().GetProperty("Length")?.GetValue(inline);
        }

        private static Layout Repeated(Layout item, int count, Type type)
        {
            if (item.Axes is null || !item.IsPacked)
            {
                throw new NotSupportedException(
                    $"{type} is an inline array of {item.Type}, which kernels cannot take; mark it FajinIgnore"
                );
            }
            var axes = item.Axes.Prepend((count, item.Numbers.Length * Layout.SizeOf(item.Scalar)));
            return new Layout(
                type,
                Layout.Run(item.Scalar, item.Offset, count * item.Numbers.Length),
                NoMembers,
                axes.ToArray()
            );
        }

        private static Layout Shaped(Layout layout, MemberInfo declaration)
        {
            if (declaration.GetCustomAttribute<FajinShapeAttribute>()?.Shape is not { } shape)
                return layout;
            if (
                !layout.IsPacked
                || shape[0] <= 0
                || shape.Aggregate((count, extent) => count * extent) != layout.Numbers.Length
            )
            {
                throw new NotSupportedException(
                    $"{declaration.Name} does not hold {string.Join(" by ", shape)} packed numbers of one type, as its FajinShape says"
                );
            }
            var size = Layout.SizeOf(layout.Scalar);
            var axes =
                shape.Length == 1
                    ? new[] { (shape[0], size) }
                    : new[] { (shape[0], shape[1] * size), (shape[1], size) };
            return new Layout(layout.Type, layout.Numbers, layout.Members, axes);
        }

        /// <summary>Knows them by the names that System.Numerics, Unity and Godot give their members.</summary>
        private static Layout VectorOrMatrix(Layout plain)
        {
            var members = plain.Members;
            if (members.Length < 2 || members.Any(member => member.Layout.Axes?.Length != 0))
                return plain;
            var names = string.Join(" ", members.Select(member => member.Name));
            if (names is "x y" or "x y z" or "x y z w" or "r g b" or "r g b a")
            {
                return Grid(plain, plain.Numbers, members.Length, 1);
            }
            if (!Regex.IsMatch(names, @"^(m\d\d ?)+$"))
                return plain;
            var rows = members.Select(member => member.Name[1]).Distinct().Count();
            var byRow = members
                .OrderBy(member => member.Name, StringComparer.Ordinal)
                .Select(member => member.Layout.Numbers[0]);
            return rows > 1 && rows < members.Length
                ? Grid(plain, byRow.ToArray(), rows, members.Length / rows)
                : plain;
        }

        /// <summary>Gives the plain struct back unless the numbers have one type and are evenly spaced.</summary>
        private static Layout Grid(Layout plain, (FajinScalar Scalar, int Offset)[] numbers, int rows, int columns)
        {
            var (scalar, first) = numbers[0];
            var (down, across) = (numbers[columns].Offset - first, numbers[1].Offset - first);
            var even = Enumerable
                .Range(0, rows * columns)
                .Select(n => (scalar, first + n / columns * down + n % columns * across));
            var axes = columns == 1 ? new[] { (rows, down) } : new[] { (rows, down), (columns, across) };
            return numbers.SequenceEqual(even) ? new Layout(plain.Type, numbers, plain.Members, axes) : plain;
        }
    }
}
