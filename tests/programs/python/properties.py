"""Getters, setters and deleters, also through inheritance."""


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


class Celsius:
    def __init__(self):
        self._degrees = 0

    @property
    def degrees(self):
        return self._degrees

    @degrees.setter
    def degrees(self, value):
        if value < -273:
            raise ValueError("too cold")
        self._degrees = value

    kelvin = property(lambda self: self.degrees + 273)
    broken = property(lambda self: self.absent)


class Doubled(Celsius):
    @property
    def degrees(self):
        return super().degrees * 2 + 1


class Lenient(Celsius):
    def __getattr__(self, name):
        return f"no {name}"


c = Celsius()
c.degrees += 5
c.__dict__["kelvin"] = "shadow"
print(Doubled().kelvin, hasattr(c, "broken"), Lenient().broken, type(Celsius.degrees).__name__)
fails(lambda: setattr(c, "degrees", -300))
raises(AttributeError, lambda: setattr(c, "kelvin", 1))
raises(AttributeError, lambda: setattr(Doubled(), "degrees", 1))
raises(AttributeError, lambda: delattr(c, "degrees"))
fails(lambda: c.broken)
