"""The containers of `collections`."""

from collections import Counter, OrderedDict, defaultdict, deque, namedtuple


def raises(kind, action):
    try:
        action()
    except kind:
        return
    print("no", kind.__name__)


groups = defaultdict(list)
for word in ("ab", "cd", "ae"):
    groups[word[0]].append(word)
print(dict(groups), groups.get("z"), "z" in groups, groups, len(groups), isinstance(groups, dict), {**groups})
tally = Counter("banana")
print(tally, tally["z"], tally.most_common(2), Counter(), Counter({"a": 2}), Counter(tally))
recent = deque(range(5), maxlen=3)
recent.appendleft(9)
print(recent, recent.pop(), recent.popleft(), recent[0], len(recent), 2 in recent, bool(deque()))
Point = namedtuple("Point", "x y")
p = Point(1, y=2)
print(p, p.x, p[-1], p[:1], tuple(p), p == (1, 2), p._replace(x=5), p._asdict(), Point._fields, {(1, 2): "a"}[p])
print(isinstance(p, tuple), p < (1, 3))
print(list(OrderedDict(b=1, a=2)))
raises(TypeError, lambda: Point(1))
raises(AttributeError, lambda: setattr(p, "x", 1))
raises(IndexError, lambda: deque().pop())
raises(TypeError, lambda: hash(groups))
queue = deque("abcde")
queue.rotate(2)
queue.extendleft("xy")
queue.insert(-1, "z")
queue.remove("a")
queue[0] = "Y"
del queue[1]
queue.reverse()
print(queue, queue.index("z"), queue.count("b"), list(reversed(queue)), queue == queue.copy(), recent.maxlen)
raises(RuntimeError, lambda: [queue.append(item) for item in queue])
order = OrderedDict(a=1, b=2, c=3)
order.move_to_end("a")
order.move_to_end("c", last=False)
print(order, order == OrderedDict(a=1, b=2, c=3), order == dict(a=1, b=2, c=3), order.popitem(last=False))
print(
    tally + Counter(z=1), tally - Counter("aaab"), tally.total(), "".join(tally.elements()), {"a": 2} == Counter("aa")
)
Span = namedtuple("Span", ["start", "stop"], defaults=[9])
print(Span(1), Span._make("ab"), (0,) + p, p >= (1, 2), (1, 3) > p, sorted([Span(2), Span(1)]))
raises(KeyError, lambda: defaultdict()[1])
print({"z": 0} | order, order | {"z": 0}, tally | Counter("zaaaa"), p * 2, p.index(2))
