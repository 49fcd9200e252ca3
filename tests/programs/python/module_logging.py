"""Levels, handlers and the tree of loggers."""

import io
import logging
import sys

logging.basicConfig(stream=sys.stdout, level="INFO")
logging.basicConfig(level=logging.DEBUG)
logging.debug("hidden")
logging.info("%d steps of %.2f", 3, 0.125)
logging.log(25, "100%")
child, parent = logging.getLogger("sim.solver.cg"), logging.getLogger("sim")
print(
    child, child.parent, child is parent.getChild("solver.cg"), logging.getLevelName(30), logging.getLevelName("INFO")
)
file = io.StringIO()
handler = logging.StreamHandler(file)
handler.setFormatter(logging.Formatter("%(levelname)-8s %(name)s %(funcName)s:%(lineno)d %(message)s"))
handler.addFilter(lambda record: "secret" not in record.getMessage())
parent.addHandler(handler)
parent.setLevel(logging.DEBUG)


def step():
    child.debug("%(n)s left", {"n": 2})
    child.error("secret")


step()
parent.propagate = False
handler.setFormatter(logging.Formatter("{unit}: {message} {asctime}", "now", "{"))
child.log(logging.CRITICAL, [1], extra={"unit": "m"})
logging.disable(logging.WARNING)
child.warning("hidden")
print(file.getvalue(), child.isEnabledFor(logging.ERROR))
handler.setFormatter(None)
try:
    {}["key"]
except KeyError:
    child.exception("failed")
lines = file.getvalue().splitlines()
print(lines[2:4], lines[-1])
