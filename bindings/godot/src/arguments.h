// Lends GDScript's values to a kernel.
//
// GDScript passes a Pool array by value and an Array by reference. So a bare Pool array is read-only, and an Array
// stands for the Pool arrays in it, which the kernel may write.

#ifndef FAJIN_GODOT_ARGUMENTS_H
#define FAJIN_GODOT_ARGUMENTS_H

#include "pools.h"

enum { MAX_ARGUMENTS = 64 };

// A Vector2, a Vector3 or a Color.
typedef struct {
    float numbers[4];
    size_t count;
    FajinBuffer buffer;
} Vector;

typedef struct {
    size_t count;
    FajinValue values[MAX_ARGUMENTS];
    // What the values point at.
    size_t pool_count;
    Pool pools[MAX_ARGUMENTS];
    Vector vectors[MAX_ARGUMENTS];
    char refusal[160];
} Arguments;

// Gives NULL, or why it cannot. Call `return_arguments` in either case, while `given` still lives.
const char *borrow_arguments(Arguments *arguments, godot_variant **given, int count);

void return_arguments(Arguments *arguments);

#endif
