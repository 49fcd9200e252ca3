// Sends what a program prints to Godot's output, which takes only whole lines.

#ifndef FAJIN_GODOT_PRINTER_H
#define FAJIN_GODOT_PRINTER_H

#include <fajin.h>

typedef struct {
    char *bytes;
    size_t size;
} UnfinishedLine;

// All zeros is a new one.
typedef struct {
    UnfinishedLine output, errors;
} Printer;

// A `FajinPrintFn`, whose `user_data` is a `Printer`.
bool print_in_godot(void *printer, FajinStream stream, const char *text, size_t size);

// Prints what is left, and frees it.
void close_printer(Printer *printer);

#endif
