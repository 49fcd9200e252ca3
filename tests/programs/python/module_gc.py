"""A collection keeps what can be reached."""

import gc

kept = []
kept.append(kept)
gc.disable()
print(gc.isenabled(), gc.collect() >= 0, kept[0] is kept)
gc.enable()
print(gc.isenabled())
