#nullable enable
using System;

namespace Fajin
{
    /// <summary>The name by which kernels know a member. Without it, <c>MaxSpeed</c> is <c>max_speed</c>.</summary>
    [AttributeUsage(AttributeTargets.Field)]
    public sealed class FajinNameAttribute : Attribute
    {
        public string Name { get; }

        public FajinNameAttribute(string name) => Name = name;
    }

    /// <summary>Hides a member from kernels, as all but one side of a union must be.</summary>
    [AttributeUsage(AttributeTargets.Field)]
    public sealed class FajinIgnoreAttribute : Attribute { }

    /// <summary>Makes a struct or a member a vector or a matrix. Its numbers must be packed, row by row.</summary>
    [AttributeUsage(AttributeTargets.Struct | AttributeTargets.Field)]
    public sealed class FajinShapeAttribute : Attribute
    {
        internal readonly int[] Shape;

        public FajinShapeAttribute(int length) => Shape = new[] { length };

        public FajinShapeAttribute(int rows, int columns) => Shape = new[] { rows, columns };
    }
}
