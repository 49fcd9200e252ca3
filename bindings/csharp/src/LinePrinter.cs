#nullable enable
using System;
using System.Text;

namespace Fajin
{
    /// <summary>Joins pieces of text into lines, since a game's log has an entry for each call.</summary>
    internal sealed class LinePrinter
    {
        /// <summary>A program that never ends its line must not fill the host's memory.</summary>
        private const int LongestLine = 1 << 20;

        private readonly Action<string> print;
        private readonly StringBuilder line = new();

        public LinePrinter(Action<string> print) => this.print = print;

        public void Add(string text)
        {
            var start = 0;
            for (int end; (end = text.IndexOf('\n', start)) >= 0; start = end + 1)
            {
                line.Append(text, start, end - start);
                EndLine();
            }
            if (line.Append(text, start, text.Length - start).Length > LongestLine)
                EndLine();
        }

        public void Flush()
        {
            if (line.Length > 0)
                EndLine();
        }

        private void EndLine()
        {
            var text = line.ToString();
            line.Clear();
            print(text);
        }
    }
}
