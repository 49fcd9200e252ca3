"""Filters, and which warnings are shown again."""

import warnings

import __main__


def fails(action):
    try:
        print("gave", action())
    except Exception as error:
        print(f"{type(error).__name__}: {error}")


class Drift(RuntimeWarning):
    pass


def shown(*rule, **options):
    with warnings.catch_warnings(record=True) as log:
        if rule:
            warnings.filterwarnings(*rule, **options)
        for _ in range(2):
            warnings.warn("Slow step")
            warnings.warn("old", DeprecationWarning)
            warnings.warn(Drift("energy 1.5"))
            warnings.warn("soon", PendingDeprecationWarning)
    return [(str(entry.message), entry.category.__name__, entry.lineno) for entry in log]


print(shown(), shown("ignore"), shown("always", category=Drift), shown("ignore", "slow"), sep="\n")
print(shown("ignore", r".*1\.5$"), shown("ignore", module="other"), sep="\n")
fails(lambda: shown("error", category=RuntimeWarning))
print(__main__.shown is shown, issubclass(UserWarning, Warning))
