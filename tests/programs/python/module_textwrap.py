"""Wrapping and indenting."""

import textwrap

text = "A well-known  semi-implicit method--stable,\tbut slow.\nSupercalifragilistic x-ray e-mail."
for width in 7, 16, 40:
    print(textwrap.wrap(text, width))
print(textwrap.fill(text, 30, initial_indent="* ", subsequent_indent="  ", break_on_hyphens=False))
print(textwrap.wrap(text, 9, break_long_words=False, max_lines=3), textwrap.wrap(" "), textwrap.shorten(text, 25))
print(repr(textwrap.dedent("\n    a\n      b\n  \n    c\n")), repr(textwrap.dedent("\ta\n  b")))
print(repr(textwrap.indent("a\n\nb\n", "> ")), repr(textwrap.indent("a\n\n", "> ", lambda line: True)))
