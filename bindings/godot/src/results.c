#include "results.h"

static const char *convert(FajinValue value, godot_variant *variant) {
    switch (value.kind) {
    case FAJIN_NONE:
        api->godot_variant_new_nil(variant);
        return NULL;
    case FAJIN_BOOL:
        api->godot_variant_new_bool(variant, value.as.boolean);
        return NULL;
    case FAJIN_INT:
        api->godot_variant_new_int(variant, value.as.integer);
        return NULL;
    case FAJIN_FLOAT:
        api->godot_variant_new_real(variant, value.as.real);
        return NULL;
    case FAJIN_TEXT:
        *variant = variant_of_text(value.as.text);
        return NULL;
    case FAJIN_UINT:
        return "the kernel ran, but a result is too large for GDScript's int";
    default:
        return "the kernel ran, but a result has no type in GDScript";
    }
}

const char *convert_results(const FajinValue *values, size_t count, godot_variant *result) {
    if (count > MAX_RESULTS) {
        return "the kernel ran, but has too many results: write them to a Pool array";
    }
    if (count <= 1) {
        return count == 1 ? convert(values[0], result) : NULL;
    }
    godot_array array;
    api->godot_array_new(&array);
    api->godot_array_resize(&array, (godot_int)count);
    const char *refusal = NULL;
    for (size_t i = 0; !refusal && i < count; i++) {
        refusal = convert(values[i], api->godot_array_operator_index(&array, (godot_int)i));
    }
    if (!refusal) {
        api->godot_variant_new_array(result, &array);
    }
    api->godot_array_destroy(&array);
    return refusal;
}
