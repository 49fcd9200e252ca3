from typing import Any, Iterable

QUOTE_MINIMAL, QUOTE_ALL, QUOTE_NONNUMERIC, QUOTE_NONE = range(4)
_OPTIONS = "delimiter quotechar escapechar doublequote skipinitialspace lineterminator quoting strict".split()
_longest_field = 131072


class Error(Exception):
    pass


class Dialect:
    delimiter, lineterminator, quoting = ",", "\r\n", QUOTE_MINIMAL
    doublequote, skipinitialspace, strict = True, False, False
    quotechar: Any = '"'
    escapechar: Any = None


class excel(Dialect):
    pass


class excel_tab(excel):
    delimiter = "\t"


class unix_dialect(Dialect):
    lineterminator, quoting = "\n", QUOTE_ALL


_dialects: dict[str, Any] = {"excel": excel, "excel-tab": excel_tab, "unix": unix_dialect}


def _settle(base: Any, options: dict) -> Dialect:
    if isinstance(base, str) and (base := _dialects.get(base)) is None:
        raise Error("unknown dialect")
    dialect, options = Dialect(), dict(options)
    if options.get("quotechar", "") is None:
        options.setdefault("quoting", QUOTE_NONE)
    for name in _OPTIONS:
        value = options.pop(name, getattr(base, name, getattr(Dialect, name)))
        is_character = name == "delimiter" or name.endswith("char") and value is not None
        if is_character and not (isinstance(value, str) and len(value) == 1):
            raise TypeError(f'"{name}" must be a 1-character string')
        setattr(dialect, name, value)
    if dialect.quotechar is None and dialect.quoting != QUOTE_NONE:
        raise TypeError("quotechar must be set if quoting enabled")
    if options:
        raise TypeError(f"{next(iter(options))!r} is no option of a CSV dialect")
    return dialect


def register_dialect(name: str, dialect: Any = "excel", **options: Any) -> None:
    _dialects[name] = _settle(dialect, options)


def field_size_limit(new_limit: int | None = None) -> int:
    global _longest_field
    old, _longest_field = _longest_field, _longest_field if new_limit is None else new_limit
    return old


class reader:
    def __init__(self, lines: Iterable[str], /, dialect: Any = "excel", **options: Any) -> None:
        self._lines, self.dialect, self.line_num = iter(lines), _settle(dialect, options), 0
        form = self.dialect
        self._quote = None if form.quoting == QUOTE_NONE else form.quotechar
        self._splits = not (form.escapechar or form.skipinitialspace or form.quoting == QUOTE_NONNUMERIC)

    def __iter__(self) -> "reader":
        return self

    def _line(self) -> str | None:
        line = next(self._lines, None)
        if not isinstance(line, str) and line is not None:
            raise Error(f"a CSV reader needs lines of text, not {type(line).__name__}: open the file in text mode")
        self.line_num += line is not None
        return line

    def __next__(self) -> list:
        if (line := self._line()) is None:
            raise StopIteration
        if not (body := line.rstrip("\r\n")):
            return []
        if self._splits and len(body) <= _longest_field and "\r" not in body and "\n" not in body:
            if self._quote is None or self._quote not in body:
                return body.split(self.dialect.delimiter)
        return self._parse(line)

    def _parse(self, line: str | None) -> list:
        """Reads one record, which may take more lines. `None` stands for the end of a line."""
        form, quote, row = self.dialect, self._quote, []
        state, field, is_number, is_escaped = "start", "", False, False

        def finish(text: str, is_number: bool) -> None:
            row.append(float(text) if is_number else text)

        while line is not None:
            for c in [*line, None]:
                ends_line = c is None or c in "\r\n"
                if is_escaped:
                    field += c or "\n"
                    is_escaped = False
                    state = "continued" if c and ends_line and state != "quoted" else state.replace("start", "plain")
                elif state == "ended":
                    if not ends_line:
                        raise Error("a line break stands in an unquoted field: open the file with newline=''")
                elif c is None and state in ("quoted", "continued"):
                    pass
                elif state == "quoted":
                    if c == form.escapechar:
                        is_escaped = True
                    elif c == quote:
                        state = "closed" if form.doublequote else "plain"
                    else:
                        field += c or ""
                elif state in ("start", "closed") and c is not None and c == quote:
                    field += c * (state == "closed")
                    state = "quoted"
                elif state == "start" and c == " " and form.skipinitialspace:
                    pass
                elif ends_line or c == form.delimiter:
                    if not (ends_line and state == "start" and not row and line[0] in "\r\n"):
                        finish(field, is_number)
                    state, field, is_number = "ended" if ends_line else "start", "", False
                elif state == "closed" and form.strict:
                    raise Error(f"'{form.delimiter}' expected after '{quote}'")
                elif state != "closed" and c == form.escapechar:
                    is_escaped = True
                else:
                    is_number = is_number or state == "start" and form.quoting == QUOTE_NONNUMERIC
                    state = "continued" if state == "continued" else "plain"
                    field += c or ""
                if len(field) > _longest_field:
                    raise Error(f"field larger than field limit ({_longest_field})")
            if state == "ended":
                return row
            line = self._line()
        if form.strict:
            raise Error("unexpected end of data")
        finish(field, is_number)
        return row


class writer:
    def __init__(self, file: Any, /, dialect: Any = "excel", **options: Any) -> None:
        self._write, self.dialect = file.write, _settle(dialect, options)
        form = self.dialect
        self._special = {form.delimiter, form.quotechar, form.escapechar, *form.lineterminator}

    def _field(self, value: Any) -> str:
        form, text = self.dialect, "" if value is None else str(value)
        is_quoted = form.quoting == QUOTE_ALL
        if form.quoting == QUOTE_NONNUMERIC:
            is_quoted = not (isinstance(value, (int, float, complex)) or hasattr(value, "__float__"))
        if not self._special.isdisjoint(text):
            characters, text = text, ""
            for c in characters:
                if c not in self._special:
                    text += c
                elif form.quoting != QUOTE_NONE and c != form.escapechar and (c != form.quotechar or form.doublequote):
                    text, is_quoted = text + c * (1 + (c == form.quotechar)), True
                elif form.escapechar is None:
                    raise Error("need to escape, but no escapechar set")
                else:
                    text += form.escapechar + c
        return form.quotechar + text + form.quotechar if is_quoted else text

    def writerow(self, row: Iterable) -> Any:
        form, fields = self.dialect, [self._field(value) for value in row]
        # An empty line would be read as no fields at all.
        if fields == [""]:
            if form.quoting == QUOTE_NONE:
                raise Error("single empty field record must be quoted")
            fields = [form.quotechar * 2]
        return self._write(form.delimiter.join(fields) + form.lineterminator)

    def writerows(self, rows: Iterable[Iterable]) -> None:
        for row in rows:
            self.writerow(row)


class DictReader:
    def __init__(
        self, f: Any, fieldnames: Any = None, restkey: Any = None, restval: Any = None, *args: Any, **options: Any
    ) -> None:
        self.reader, self.restkey, self.restval = reader(f, *args, **options), restkey, restval
        self._names = fieldnames

    @property
    def fieldnames(self) -> Any:
        if self._names is None:
            self._names = next(self.reader, None)
        return self._names

    @fieldnames.setter
    def fieldnames(self, names: Any) -> None:
        self._names = names

    @property
    def line_num(self) -> int:
        return self.reader.line_num

    def __iter__(self) -> "DictReader":
        return self

    def __next__(self) -> dict:
        names = self.fieldnames
        while not (row := next(self.reader)):
            pass
        record = dict(zip(names, row + [self.restval] * (len(names) - len(row))))
        if len(row) > len(names):
            record[self.restkey] = row[len(names) :]
        return record


class DictWriter:
    def __init__(
        self, f: Any, fieldnames: Any, restval: Any = "", extrasaction: str = "raise", *args: Any, **options: Any
    ) -> None:
        if extrasaction not in ("raise", "ignore"):
            raise ValueError(f"extrasaction ({extrasaction}) must be 'raise' or 'ignore'")
        self.writer, self.fieldnames = writer(f, *args, **options), fieldnames
        self.restval, self.extrasaction = restval, extrasaction

    def writeheader(self) -> Any:
        return self.writer.writerow(self.fieldnames)

    def writerow(self, rowdict: dict) -> Any:
        if self.extrasaction == "raise" and (extra := [repr(key) for key in rowdict if key not in self.fieldnames]):
            raise ValueError(f"dict contains fields not in fieldnames: {', '.join(extra)}")
        return self.writer.writerow([rowdict.get(name, self.restval) for name in self.fieldnames])

    def writerows(self, rowdicts: Iterable[dict]) -> None:
        for rowdict in rowdicts:
            self.writerow(rowdict)
