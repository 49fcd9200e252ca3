"""Seeded sequences of `random`."""

import random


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


def seeded(seed=7):
    return random.Random(seed)


random.seed(1)
print(random.random(), random.randint(1, 6), random.randrange(0, 100, 5), random.choice("abc"), random.uniform(-1, 1))
deck = list(range(8))
seeded().shuffle(deck)
print(deck)
print(seeded().sample(range(10), 3), seeded().sample(range(1000), 7), seeded().choices("abc", k=4))
print(seeded().choices("abc", [1, 0, 5], k=4), seeded().getrandbits(70), seeded().randrange(10**30))
print(seeded().randrange(10, 0, -3), seeded(-7).random(), seeded(2**70).random(), seeded(0).random())
print(round(seeded().gauss(0, 1), 9), round(seeded().normalvariate(0, 1), 9), round(seeded().expovariate(2), 9))
fails(lambda: seeded().choice([]))
raises(ValueError, lambda: seeded().randint(2, 1))
fails(lambda: seeded().sample([1], 2))
raises(ValueError, lambda: seeded().choices("ab", [1]))
raises(ValueError, lambda: seeded().choices("ab", [0, 0]))
print(seeded(0.5).random(), seeded().choices("abc", cum_weights=[1, 1, 6], k=4), random.sample(range(500), 6))
