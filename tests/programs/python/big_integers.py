"""Integers beyond 64 bits, and at the boundary."""


def fails(action):
    try:
        print("gave", action())
    except Exception as error:
        print(f"{type(error).__name__}: {error}")


top = 2**63
print(top - 1 + 1, -top - 1, -top // -1, -top % -1, abs(-top), (top - 1) * (top - 1), 1 << 63, 3 << 62, ~top)
print(10**30 // 7, -(10**30) // 7, 10**30 % -7, divmod(-(10**25), 10**12 + 1), pow(7, 10**20, 10**9 + 7))
print(-(2**70) >> 3, -(2**70) & (2**72 - 1), 2**70 | -5, 2**70 ^ -(2**65), (2**100).bit_length())
print(2**53 + 1 == 2.0**53, 2**53 + 1 > 2.0**53, top - 1 < float(top), 10**400 > 1e308, 10**400 < float("inf"))
print(10**400 / 10**399, (2**53 + 1) / 3, 9007199254740993 / 9007199254740995, 1 / 10**400)
print(float(2**64 + 2**11 + 1), int(1e25), round(1e22))
print(hex(2**70), f"{10**22:,}", f"{-(2**70):#x}", "%d" % 10**25, int("9" * 30) + 1, round(10**25 + 5, -1))
print(f"{10**25:.3e}")
print({2**70: 1}[2.0**70], sum([top - 1] * 3), 1**10**30, (-1) ** (10**30 + 1))
print(list(range(top - 3, top - 1)), len(range(-(2**62), 2**62 - 1)), list(enumerate("ab", top - 1)))
print({2**53 + 1: 1}.get(2.0**53))
fails(lambda: float(10**400))
fails(lambda: 10**400 * 1.0)
fails(lambda: 10**400 / 3)
