"""Files in memory. Those on disk are in the tests of the command."""

import io


def raises(kind, action):
    try:
        action()
    except kind:
        return
    print("no", kind.__name__)


for newline in None, "", "\n", "\r", "\r\n":
    file = io.StringIO("a\nb\r\nc\rd", newline)
    print(list(file), repr(file.getvalue()))
file = io.StringIO("héllo\nworld")
print(file.read(2), file.tell(), file.write("LL"), file.readline(), file.readline(3), file.read(), file.read())
print("!", 1, file=file)
print(repr(file.getvalue()), file.seek(1), file.truncate(), file.seek(0, io.SEEK_END), file.getvalue())
with io.BytesIO(b"a\r\n\xffb") as data:
    print(data.readlines(), data.seek(-1, 2), data.read(), data.seek(7), data.write(b"z"), data.getvalue())
    raises(TypeError, lambda: data.write("text"))
raises(ValueError, data.read)
raises(TypeError, lambda: file.write(b""))
raises(ValueError, lambda: io.StringIO(newline="x"))
