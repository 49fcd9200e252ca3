"""What `pathlib` and `os.path` do without any files."""

import os
from pathlib import Path, PurePath


def raises(kind, action):
    try:
        action()
    except kind:
        return
    print("no", kind.__name__)


for text in "a/b.tar.gz", "/a//./b/", "", ".hidden", "a.", "//a", "../a/..":
    p = Path(text)
    print(repr(p), p.parts, p.name, p.stem, p.suffix, p.suffixes, p.parent, list(p.parents), p.is_absolute())
    print(os.path.split(text), os.path.splitext(text), os.path.normpath(text), os.path.join(p, "x"))
p = "out" / Path("frames") / "1.png"
print(p.with_suffix(".jpg"), p.with_name("a"), p.with_stem("2"), p.relative_to("out"), p / "/root", f"{p}", PurePath(p))
print(p == Path("out/frames/1.png"), p == str(p), sorted({p, p.parent, Path(p)}), p > p.parent, p.is_relative_to("o"))
print(
    p.match("*.png"), p.match("out/*.png"), p.match("/*/*/*"), isinstance(p, os.PathLike), isinstance("", os.PathLike)
)
print(os.fspath(p), os.path.relpath("/a/b/c", "/a/d"), isinstance(p, Path), repr(PurePath("a")))
raises(ValueError, lambda: p.with_suffix("png"))
raises(ValueError, lambda: p.relative_to("in"))
raises(TypeError, lambda: p / 1)
raises(TypeError, lambda: Path(None))
