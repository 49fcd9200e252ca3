#nullable enable
using System;
using System.Collections.Generic;

namespace Fajin
{
    /// <summary>A box of active cells, which lasts until its visitor returns.</summary>
    public readonly ref struct Block<T>
        where T : unmanaged
    {
        /// <summary>The index of its first element.</summary>
        public ReadOnlySpan<int> Origin { get; }

        /// <summary>Without the element's axes.</summary>
        public ReadOnlySpan<int> Shape { get; }

        /// <summary>With the last index fastest.</summary>
        public ReadOnlySpan<T> Cells { get; }

        internal Block(ReadOnlySpan<int> origin, ReadOnlySpan<int> shape, ReadOnlySpan<T> cells)
        {
            Origin = origin;
            Shape = shape;
            Cells = cells;
        }
    }

    public delegate void BlockVisitor<T>(Block<T> block)
        where T : unmanaged;

    /// <summary>A field, an ndarray or a NumPy array of a program, by name. It stays valid across reloads.</summary>
    public sealed unsafe class Field
    {
        private readonly FajinEngine engine;
        internal readonly Native.Field Handle;

        public string Name { get; }

        internal Field(FajinEngine engine, Native.Field handle, string name)
        {
            (this.engine, Handle, Name) = (engine, handle, name);
        }

        /// <summary>
        /// Copies it into an array of its shape, or into a flat one, and casts its numbers. An inactive cell gives
        /// zero. The members of structs are paired by name.
        /// </summary>
        public void CopyTo(in Argument target)
        {
            Argument.Room room;
            fixed (byte* start = target.Start)
            {
                var array = target.Describe(start, &room);
                engine.Check(
                    IsStructs(array)
                        ? Native.fajin_copy_structs_from_field(engine.Handle, Handle, array.@as.structs)
                        : Native.fajin_copy_from_field(engine.Handle, Handle, array.@as.buffer)
                );
            }
        }

        /// <summary>
        /// The reverse of <see cref="CopyTo"/>. In a sparse field, all but zeros activate their cells.
        /// </summary>
        public void CopyFrom(in Argument source)
        {
            Argument.Room room;
            fixed (byte* start = source.Start)
            {
                var array = source.Describe(start, &room);
                engine.Check(
                    IsStructs(array)
                        ? Native.fajin_copy_structs_to_field(engine.Handle, Handle, array.@as.structs)
                        : Native.fajin_copy_to_field(engine.Handle, Handle, array.@as.buffer)
                );
            }
        }

        /// <summary>
        /// Activates one block and sets its cells, which are as <see cref="ForEachBlock"/> gives them.
        /// </summary>
        public void WriteBlock<T>(ReadOnlySpan<int> origin, ReadOnlySpan<T> cells)
            where T : unmanaged
        {
            var scalar = Layout.ScalarOf<T>();
            var count = (nuint)cells.Length * (nuint)(sizeof(T) / Layout.SizeOf(scalar));
            fixed (int* indices = origin)
            fixed (T* first = cells)
            {
                engine.Check(
                    Native.fajin_write_block(engine.Handle, Handle, (nuint)origin.Length, indices, scalar, first, count)
                );
            }
        }

        /// <summary>
        /// Visits its active part, in boxes. A dense field is one box. The engine is at work meanwhile.
        /// </summary>
        public void ForEachBlock<T>(BlockVisitor<T> visitor)
            where T : unmanaged
        {
            var owner = engine.Handle;
            var visit = new Visit(visitor ?? throw new ArgumentNullException(nameof(visitor)), Blocks<T>.Show);
            engine.End(&visit, Native.fajin_for_each_block(owner, Handle, Visit.Address, &visit));
        }

        /// <summary>Holds its memory, for you to read and write in place. It must be dense, and not blocked.</summary>
        public Tensor Pin()
        {
            Native.Tensor tensor;
            engine.Check(Native.fajin_pin_field(engine.Handle, Handle, &tensor));
            return new Tensor(tensor);
        }

        /// <summary>Its type and shape, as they are now.</summary>
        public FieldDescription Describe()
        {
            var (owner, found) = (engine.Handle, new List<FieldDescription>());
            var visit = new Visit(found, FieldDescription.AddTo);
            engine.End(&visit, Native.fajin_describe_field(owner, Handle, Visit.Address, &visit));
            return found[0];
        }

        /// <summary>Frees the tree that holds it, with all its other fields.</summary>
        public void Destroy() => engine.Check(Native.fajin_destroy_field(engine.Handle, Handle));

        private static bool IsStructs(Native.Value array) =>
            array.kind switch
            {
                FajinKind.Structs => true,
                FajinKind.Buffer => false,
                _ => throw new InvalidOperationException("the argument is not an array"),
            };

        private static class Blocks<T>
            where T : unmanaged
        {
            public static readonly Visit.Handler Show = (visitor, item) =>
            {
                var block = (Native.Block*)item;
                var rank = (int)block->rank;
                var shape = stackalloc int[rank];
                for (var axis = 0; axis < rank; axis++)
                    shape[axis] = checked((int)block->shape[axis]);
                var cells = Layout.View<T>(block->numbers, block->scalar, (long)block->number_count);
                ((BlockVisitor<T>)visitor)(new Block<T>(new(block->origin, rank), new(shape, rank), cells));
            };
        }
    }
}
