// Godot's functions, and conversions between its strings and C's.

#ifndef FAJIN_GODOT_GODOT_H
#define FAJIN_GODOT_GODOT_H

#include <gdnative_api_struct.gen.h>

// Set before Godot calls anything else in the library.
extern const godot_gdnative_core_api_struct *api;

static inline godot_variant variant_of_text(const char *text) {
    godot_string string = api->godot_string_chars_to_utf8(text);
    godot_variant variant;
    api->godot_variant_new_string(&variant, &string);
    api->godot_string_destroy(&string);
    return variant;
}

// The caller destroys the result.
static inline godot_char_string utf8_of_variant(const godot_variant *variant) {
    godot_string string = api->godot_variant_as_string(variant);
    godot_char_string utf8 = api->godot_string_utf8(&string);
    api->godot_string_destroy(&string);
    return utf8;
}

#endif
