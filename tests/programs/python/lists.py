"""The methods of lists, aliasing, and changes during a loop."""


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


items = [3, 1]
items.append(4)
items.extend(range(2))
items.insert(-1, 7)
items.insert(99, 8)
items.insert(-99, 9)
items.remove(1)
items.reverse()
print(items.pop(), items.pop(0), items.pop(-2), items)
alias = grown = [1]
grown += "ab"
grown *= 2
grown = grown + [0]
print(alias, grown, alias is grown)
rows = [[0] * 2] * 2
rows[0][0] = 1
print(rows, rows.copy()[0] is rows[0], rows[:] is rows)
queue = [1, 2, 2, 3]
for item in queue:
    if item == 2:
        queue.remove(item)
    if item == 3:
        queue.append(4)
print(queue)
cycle = [1]
cycle.append(cycle)
print(cycle, cycle == cycle, [1, 1.0, True].count(1), [1, 2] < [1, 3], [] < [0], [1] == (1,), [1] * -1)
print([None] <= [None], [[1]] > [[0, 5]])
raises(IndexError, lambda: [].pop())
raises(IndexError, lambda: [1].pop(3))
raises(ValueError, lambda: [1].remove(2))
raises(ValueError, lambda: [1].index(2))
raises(TypeError, lambda: [1] + (2,))
raises(TypeError, lambda: [1] < (1,))
raises(TypeError, lambda: [1] < ["a"])
raises(TypeError, lambda: [1] * 1.0)
fails(lambda: list(1))
raises(TypeError, lambda: [].append())
fails(lambda: hash([]))
raises(TypeError, lambda: [1] + [2] * None)
raises(TypeError, lambda: [1].insert(0.0, 1))
