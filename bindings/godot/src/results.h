// Gives a kernel's results to GDScript.

#ifndef FAJIN_GODOT_RESULTS_H
#define FAJIN_GODOT_RESULTS_H

#include <fajin.h>

#include "godot.h"

enum { MAX_RESULTS = 256 };

// `result` starts as null. It stays so for no values, and becomes the value for one and an Array for several.
// Gives NULL, or why it cannot.
const char *convert_results(const FajinValue *values, size_t count, godot_variant *result);

#endif
