"""`open`, `os`, `pathlib` and `glob` on real files. It runs in a folder of its own, and prints what CPython does."""

import csv
import glob
import gzip
import logging
import os
from pathlib import Path


def fails(action):
    try:
        print("gave", action())
    except Exception as error:
        print(f"{type(error).__name__}: {error}")


def raises(kind, action):
    try:
        action()
    except kind:
        return
    print("no", kind.__name__)


os.makedirs("data/deep/er")
os.makedirs("data/deep", exist_ok=True)
mixed = Path("data/mixed.txt")
print(mixed.write_bytes(b"\xef\xbb\xbfa\r\n\xc3\xa9\rc\n\rd"), os.path.getsize(mixed), mixed.stat().st_mtime > 0)
for newline in None, "", "\n", "\r", "\r\n":
    print(list(open(mixed, newline=newline, encoding="utf-8-sig")))
print(ascii(mixed.read_text()), ascii(mixed.read_text("latin-1")), ascii(mixed.read_text("ascii", "replace")))
with open(mixed, "rb") as file:
    print(file.readline(), file.tell(), file.read(1), file.seek(-2, 2), file.read(), file.name, file.mode)
    raises(OSError, lambda: file.write(b""))
raises(ValueError, file.read)
for mode in "x", "a":
    with open("data/table.csv", mode, encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerow(["é", mode])
with open("data/.lines", "wt", newline="\r\n", encoding="ascii", errors="ignore") as file:
    print(file.write("é1\n"), file.tell())
    raises(TypeError, lambda: file.write(b""))
print(Path("data/table.csv").read_bytes(), Path("data/.lines").read_bytes())
with open("data/table.csv") as file:
    print(ascii(file.readline()), file.seek(0), len(file.readlines()))
raises(UnicodeDecodeError, lambda: mixed.read_text("ascii"))
raises(LookupError, lambda: open(mixed, "w", encoding="unknown"))
raises(ValueError, lambda: open(mixed, "rb", encoding="utf-8"))
for path, mode in (mixed, "x"), ("absent", "r"), ("data", "r"), ("data", "w"), (mixed / "a", "w"), (mixed, "rw "):
    fails(lambda: open(path, mode))

Path("data/deep/er/a.txt").touch()
for pattern in "data/*", "data/.*", "*/*/", "**/*.txt", "data/**", "data/**/", "d?ta/deep", "data/[m]*", "absent/*":
    print(sorted(glob.glob(pattern, recursive=True)), sorted(map(str, Path().glob(pattern))))
print(glob.glob("*.csv", root_dir="data"), sorted(Path("data").rglob("*.txt")), sorted(Path("data/deep").iterdir()))
print([(folder, inner, sorted(files)) for folder, inner, files in os.walk("data")])
print(Path("data/deep/../x").resolve() == Path.cwd() / "data/x", mixed.is_file(), mixed.is_dir(), Path("data").exists())
print(mixed.rename("data/deep/moved"), mixed.exists(), mixed.unlink(missing_ok=True))
fails(lambda: os.rmdir("data"))
fails(lambda: Path("data").mkdir())
fails(lambda: Path("a/b").mkdir())
try:
    mixed.unlink()
except OSError as error:
    print(error.errno, error.strerror, error.filename)

logging.basicConfig(filename="run.log")
logging.warning("kept")
print(open("run.log").read())

packed = gzip.compress(b"one\r\n" * 500) + gzip.compress("twö".encode(), 1)
Path("two.gz").write_bytes(packed)
with gzip.open("two.gz") as raw, gzip.open(Path("two.gz"), "rt", encoding="utf-8") as text:
    print(len(packed) < 100, raw.read(7), len(raw.read()), text.readlines()[-2:], gzip.decompress(b""))
raises(gzip.BadGzipFile, lambda: gzip.decompress(b"these are plain bytes"))
