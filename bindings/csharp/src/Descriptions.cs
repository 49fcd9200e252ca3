#nullable enable
using System.Collections.Generic;

namespace Fajin
{
    /// <summary>A type of the kernel language. Members that do not apply to its kind are empty.</summary>
    public sealed class KernelType
    {
        private readonly string text;

        public FajinTypeKind Kind { get; }

        /// <summary>Of a scalar or a matrix.</summary>
        public FajinScalar Scalar { get; }

        /// <summary>Of a matrix, or of an array without its element's axes. -1 if an array may have any.</summary>
        public int Rank { get; }

        /// <summary>Of a matrix.</summary>
        public IReadOnlyList<long> Shape { get; }

        /// <summary>Of an array. Null if the kernel leaves any part of it open.</summary>
        public KernelType? Element { get; }

        /// <summary>Of a struct.</summary>
        public IReadOnlyList<(string Name, KernelType Type)> Members { get; }

        internal unsafe KernelType(Native.Type* type)
        {
            (text, Kind, Scalar, Rank) = (Native.Decode(type->text), type->kind, type->scalar, type->rank);
            Shape = Native.ToShape(type->shape, Kind == FajinTypeKind.Matrix ? (nuint)Rank : 0);
            Element = type->element == null ? null : new KernelType(type->element);
            Members = Named(type->members, type->member_count);
        }

        internal static unsafe (string, KernelType)[] Named(Native.Member* members, nuint count) =>
            Native.ToArray(members, count, member => (Native.Decode(member.name), new KernelType(member.type)));

        /// <summary>As in "f32[3]" or "ndarray(f32[3], ndim=1)".</summary>
        public override string ToString() => text;
    }

    public sealed class KernelDescription
    {
        public string Name { get; }

        /// <summary>Without a method's <c>self</c>.</summary>
        public IReadOnlyList<(string Name, KernelType Type)> Parameters { get; }

        /// <summary>One for each member if it returns a tuple.</summary>
        public IReadOnlyList<KernelType> Results { get; }

        internal unsafe KernelDescription(Native.KernelInfo* info)
        {
            Name = Native.Decode(info->name);
            Parameters = KernelType.Named(info->parameters, info->parameter_count);
            Results = Native.ToArray(info->results, info->result_count, result => new KernelType(result.type));
        }
    }

    public sealed class FieldDescription
    {
        public string Name { get; }
        public KernelType Element { get; }

        /// <summary>Without the element's axes.</summary>
        public IReadOnlyList<long> Shape { get; }

        /// <summary>The first element's index.</summary>
        public IReadOnlyList<int> Offset { get; }

        /// <summary>Whether cells can be inactive.</summary>
        public bool IsSparse { get; }

        internal unsafe FieldDescription(Native.FieldInfo* info)
        {
            (Name, Element, IsSparse) = (
                Native.Decode(info->name),
                new KernelType(info->element),
                info->is_sparse != 0
            );
            Shape = Native.ToShape(info->shape, info->rank);
            Offset = Native.ToArray(info->offset, info->rank, index => index);
        }

        internal static unsafe void AddTo(object list, void* info) =>
            ((List<FieldDescription>)list).Add(new FieldDescription((Native.FieldInfo*)info));
    }
}
