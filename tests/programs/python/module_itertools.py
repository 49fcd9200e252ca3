"""The iterators of `itertools`."""

from itertools import accumulate, chain, combinations, count, islice, permutations, product, repeat

print(list(accumulate([1, 2, 3])), list(accumulate([2, 1, 3], max)), list(chain("a", [1])))
print(list(chain.from_iterable(["ab", "c"])), list(islice(count(1, 0.5), 3)), list(islice("abcdef", 1, None, 2)))
print(list(repeat(0, 2)))
print(list(combinations("abc", 2)), list(combinations("a", 2)), list(permutations(range(3))))
print(list(permutations("abc", 0)), list(product("ab", [0, 1])), list(product([0, 1], repeat=2)))
print(list(product()))
source = iter(range(9))
print(list(islice(source, 2)), next(source), list(islice(source, 3, 1)))
