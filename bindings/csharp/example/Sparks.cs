// A frame loop on the game's own structs. It rolls back eight frames, survives a bad edit and takes a good one.
// Run it in this folder, with the C library where the system looks for libraries.

using System;
using System.IO;
using System.Linq;
using System.Numerics;
using Fajin;

struct Spark
{
    public Vector3 Position,
        Velocity;
    public byte Bounces;
    public bool IsLit;

    // The kernel does not name it, and leaves it alone.
    public uint Colour;
}

static class Sparks
{
    static int Main()
    {
        var source = File.ReadAllText("sparks.py");
        using var engine = new FajinEngine();
        engine.Load("sparks.py", source);
        var (fly, landings) = (engine.FindKernel("fly"), engine.FindField("landings"));
        var sparks = Enumerable
            .Range(0, 10_000)
            .Select(n => new Spark
            {
                Position = new Vector3(n, n % 100 / 10f, 0),
                Velocity = Vector3.UnitY,
                Bounces = 0,
                IsLit = true,
                Colour = 0xff8000,
            })
            .ToArray();
        var (wind, lit) = (new Vector3(2, 0, 0), 0);
        fly.WarmUp(Argument.Of(sparks), wind, 0f);

        void Play(int frames)
        {
            for (var frame = 0; frame < frames; frame++)
                lit = fly.Call(Argument.Of(sparks), wind, 1 / 60f).Get<int>();
        }

        // A snapshot has the program's fields and random state. The sparks are the game's, so it copies them itself.
        Play(60);
        using var snapshot = new Snapshot();
        engine.Save(snapshot);
        var saved = sparks.ToArray();
        Play(8);
        var (checksum, played) = (engine.Checksum(), sparks.ToArray());
        engine.Restore(snapshot);
        saved.CopyTo(sparks, 0);
        Play(8);
        var isSame = engine.Checksum() == checksum && sparks.SequenceEqual(played);
        Console.WriteLine($"Eight frames played again gave the same state: {isSame}");

        try
        {
            engine.Load("sparks.py", source.Replace("wind * ti", "wnid * ti"));
            return 1;
        }
        catch (FajinException error)
        {
            Console.WriteLine($"The old version carries on, after {error.File}:{error.Line}: {error.Reason}");
        }
        engine.Load("sparks.py", source.Replace("GRAVITY = 10.0", "GRAVITY = 30.0"));
        Play(60);

        var counted = new int[1];
        landings.CopyTo(counted);
        Console.WriteLine($"{lit} sparks are still lit, after {counted[0]} landings.");
        return isSame && counted[0] > 0 && counted[0] == sparks.Sum(spark => spark.Bounces) ? 0 : 1;
    }
}
