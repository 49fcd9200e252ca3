"""Wildcards."""

import fnmatch
import glob

names = ["a.py", "ab.py", ".py", "A.txt", "a/b.py", "]", "-", "[a", "b", ""]
for pattern in "*", "*.py", "?.*", "a*b*", "[a-b]", "[!a-z]", "[]-]", "[a", "[b-a]", "", glob.escape("[a"):
    print(pattern, fnmatch.filter(names, pattern))
print(fnmatch.fnmatch("a" * 50, "*a" * 20 + "b"), fnmatch.fnmatchcase("A", "a"))
