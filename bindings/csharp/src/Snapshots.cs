#nullable enable
using System;
using System.Collections.Generic;
using System.Text;

namespace Fajin
{
    /// <summary>
    /// A program's fields and ndarrays at one time, with its active cells, its lists' lengths and its random state.
    /// It starts empty, belongs to no engine, and keeps its memory from one save to the next.
    /// </summary>
    public sealed unsafe class Snapshot : IDisposable
    {
        private readonly Native.Snapshot handle;
        private volatile bool isDisposed;

        public Snapshot()
        {
            Native.Snapshot made;
            FajinException.Check(Native.fajin_create_snapshot(&made));
            handle = made;
        }

        ~Snapshot()
        {
            // There is no handle if the C library could not be loaded, and throwing again here would end the process.
            if (handle.id != 0)
                Native.fajin_destroy_snapshot(handle);
        }

        public void Dispose()
        {
            isDisposed = true;
            Native.fajin_destroy_snapshot(handle);
            GC.SuppressFinalize(this);
        }

        internal static Native.Snapshot HandleOf(Snapshot snapshot)
        {
            if (snapshot is null)
                throw new ArgumentNullException(nameof(snapshot));
            return snapshot.isDisposed ? throw new ObjectDisposedException(nameof(Snapshot)) : snapshot.handle;
        }
    }

    public sealed unsafe partial class FajinEngine
    {
        [ThreadStatic]
        private static Native.Field[]? chosen;

        /// <summary>Saves the whole state. It allocates nothing if the snapshot has held as much before.</summary>
        public void Save(Snapshot snapshot) => Check(Native.fajin_save(Handle, Snapshot.HandleOf(snapshot)), snapshot);

        /// <summary>
        /// Saves the trees that hold these fields, with all their other fields, and the random state.
        /// </summary>
        public void Save(Snapshot snapshot, ReadOnlySpan<Field> fields)
        {
            fixed (Native.Field* first = HandlesOf(fields))
            {
                Check(
                    Native.fajin_save_trees(Handle, first, (nuint)fields.Length, Snapshot.HandleOf(snapshot)),
                    snapshot
                );
            }
        }

        /// <summary>
        /// Puts back all that a snapshot holds, by name. If the program has no place for a value, it throws and changes
        /// nothing, unless this engine took the snapshot before a reload.
        /// </summary>
        public void Restore(Snapshot snapshot) =>
            Check(Native.fajin_restore(Handle, Snapshot.HandleOf(snapshot)), snapshot);

        /// <summary>Drops what the program has no place for, and gives a line of text for each such field.</summary>
        public IReadOnlyList<string> RestoreWhatFits(Snapshot snapshot)
        {
            var (own, saved, dropped) = (Handle, Snapshot.HandleOf(snapshot), new List<string>());
            var visit = new Visit(
                snapshot,
                (_, line) => dropped.Add(Encoding.UTF8.GetString(((Visit.Bytes*)line)->Span))
            );
            End(&visit, Native.fajin_restore_what_fits(own, saved, Visit.BytesAddress, &visit));
            return dropped;
        }

        /// <summary>
        /// Depends only on the names of the fields and ndarrays, their active cells and the values of those.
        /// </summary>
        public ulong Checksum()
        {
            ulong checksum;
            Check(Native.fajin_checksum(Handle, &checksum));
            return checksum;
        }

        /// <summary>The same, for the trees that hold these fields.</summary>
        public ulong Checksum(ReadOnlySpan<Field> fields)
        {
            ulong checksum;
            fixed (Native.Field* first = HandlesOf(fields))
            {
                Check(Native.fajin_checksum_trees(Handle, first, (nuint)fields.Length, &checksum));
            }
            return checksum;
        }

        /// <summary>The bytes of an .npz file, which is the same on every machine.</summary>
        public byte[] SnapshotToBytes(Snapshot snapshot)
        {
            var (own, saved, file) = (Handle, Snapshot.HandleOf(snapshot), Array.Empty<byte>());
            var visit = new Visit(snapshot, (_, bytes) => file = ((Visit.Bytes*)bytes)->Span.ToArray());
            End(&visit, Native.fajin_snapshot_to_bytes(own, saved, Visit.BytesAddress, &visit));
            return file;
        }

        /// <summary>Reads and checks such bytes. Only the snapshot changes, and only if all is well.</summary>
        public void SnapshotFromBytes(ReadOnlySpan<byte> bytes, Snapshot snapshot)
        {
            fixed (byte* first = bytes)
            {
                Check(
                    Native.fajin_snapshot_from_bytes(Handle, first, (nuint)bytes.Length, Snapshot.HandleOf(snapshot)),
                    snapshot
                );
            }
        }

        /// <summary>Gives those bytes to <see cref="ProgramFiles.Replace"/>.</summary>
        public void WriteSnapshot(Snapshot snapshot, string path)
        {
            fixed (byte* text = Native.Encode(path, nameof(path)))
            {
                Check(Native.fajin_write_snapshot(Handle, Snapshot.HandleOf(snapshot), text), snapshot);
            }
        }

        /// <summary>Takes those bytes from <see cref="ProgramFiles.Read"/>.</summary>
        public void ReadSnapshot(string path, Snapshot snapshot)
        {
            fixed (byte* text = Native.Encode(path, nameof(path)))
            {
                Check(Native.fajin_read_snapshot(Handle, text, Snapshot.HandleOf(snapshot)), snapshot);
            }
        }

        private static Native.Field[] HandlesOf(ReadOnlySpan<Field> fields)
        {
            if (chosen is null || chosen.Length < fields.Length)
                chosen = new Native.Field[fields.Length];
            for (var n = 0; n < fields.Length; n++)
                chosen[n] = (fields[n] ?? throw new ArgumentNullException(nameof(fields))).Handle;
            return chosen;
        }

        private void Check(FajinStatus status, Snapshot inUse)
        {
            Check(status);
            GC.KeepAlive(inUse);
        }
    }
}
