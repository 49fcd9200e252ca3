"""What `import taichi` finds first under `FAJIN_AS_TAICHI=1`. It puts fajin in its own place."""

import sys

del sys.modules[__name__]

import fajin  # noqa: E402

fajin.stand_in()
sys.modules[__name__] = fajin
