"""Reading and writing CSV."""

import csv
import io


def fails(action):
    try:
        print("gave", action())
    except Exception as error:
        print(f"{type(error).__name__}: {error}")


def read(text, **options):
    return list(csv.reader(io.StringIO(text, newline=""), **options))


def written(*rows, **options):
    file = io.StringIO()
    csv.writer(file, **options).writerows(rows)
    return repr(file.getvalue())


print(read('a,b\r\n\r\n"x,""y""","1\r\n2",\rlast'), read('a"b,"c"d, "e"\n"open'))
print(read('1; "a;b"', delimiter=";", skipinitialspace=True), read('1,"2",', quoting=csv.QUOTE_NONNUMERIC))
print(read('a\\,b,"c', escapechar="\\", quoting=csv.QUOTE_NONE), read("a\tb", dialect="excel-tab"))
row = ["a,b", 'c"d', "e\nf", None, 1.5, True, ""]
print(written(row, [""], []), written(row, dialect="unix"), written(row, quoting=csv.QUOTE_NONNUMERIC))
print(written(row, quoting=csv.QUOTE_NONE, escapechar="\\"))
records = csv.DictReader(["x,y", "1", "", "1,2,3"])
print(records.fieldnames, list(records), records.line_num)
file = io.StringIO()
table = csv.DictWriter(file, ["x", "y"], lineterminator="\n")
table.writeheader()
table.writerow({"y": 2})
print(file.getvalue())
fails(lambda: table.writerow({"z": 2}))
fails(lambda: read('"a"b', strict=True))
fails(lambda: read('"a', strict=True))
fails(lambda: read("a" * 200000))
fails(lambda: read("", delimiter="ab"))
fails(lambda: written(row, quoting=csv.QUOTE_NONE))
