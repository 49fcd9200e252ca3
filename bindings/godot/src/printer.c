#include "printer.h"

#include <stdlib.h>
#include <string.h>

#include "godot.h"

// A program that never ends its line must not fill the game's memory.
enum { LONGEST_LINE = 1 << 20 };

static bool append(UnfinishedLine *line, const char *text, size_t size) {
    char *bytes = realloc(line->bytes, line->size + size + 1);
    if (!bytes) {
        return false;
    }
    memcpy(bytes + line->size, text, size);
    *line = (UnfinishedLine){bytes, line->size + size};
    bytes[line->size] = '\0';
    return true;
}

static void finish(UnfinishedLine *line, FajinStream stream) {
    if (!line->bytes) {
        return;
    }
    if (stream == FAJIN_STREAM_ERROR) {
        api->godot_print_warning(line->bytes, "FajinEngine", "", 0);
    } else {
        godot_string string = api->godot_string_chars_to_utf8(line->bytes);
        api->godot_print(&string);
        api->godot_string_destroy(&string);
    }
    free(line->bytes);
    *line = (UnfinishedLine){0};
}

bool print_in_godot(void *printer, FajinStream stream, const char *text, size_t size) {
    UnfinishedLine *line = stream == FAJIN_STREAM_ERROR ? &((Printer *)printer)->errors : &((Printer *)printer)->output;
    if (size == 0) {
        finish(line, stream);
    }
    while (size > 0) {
        const char *newline = memchr(text, '\n', size);
        size_t length = newline ? (size_t)(newline - text) : size;
        if (!append(line, text, length)) {
            return false;
        }
        if (!newline) {
            break;
        }
        finish(line, stream);
        text += length + 1;
        size -= length + 1;
    }
    if (line->size > LONGEST_LINE) {
        finish(line, stream);
    }
    return true;
}

void close_printer(Printer *printer) {
    finish(&printer->output, FAJIN_STREAM_OUTPUT);
    finish(&printer->errors, FAJIN_STREAM_ERROR);
}
