#include "arguments.h"

#include <stdio.h>
#include <string.h>

static const char TOO_MANY[] = "is one more than run() can pass";

static const char *refuse(Arguments *arguments, const char *reason) {
    size_t place = arguments->count + 1;
    snprintf(arguments->refusal, sizeof arguments->refusal, "argument %zu of the kernel %s", place, reason);
    return arguments->refusal;
}

static const char *add(Arguments *arguments, FajinValue value) {
    arguments->values[arguments->count++] = value;
    return NULL;
}

static const char *add_vector(Arguments *arguments, const void *numbers, size_t size) {
    Vector *vector = &arguments->vectors[arguments->count];
    memcpy(vector->numbers, numbers, size);
    vector->count = size / sizeof(float);
    vector->buffer = (FajinBuffer){
        .data = vector->numbers, .scalar = FAJIN_F32, .rank = 1, .shape = &vector->count, .read_only = true};
    return add(arguments, fajin_buffer(&vector->buffer));
}

static Pool *next_pool(Arguments *arguments) {
    return &arguments->pools[arguments->pool_count];
}

static const char *add_locked_pool(Arguments *arguments) {
    return add(arguments, fajin_buffer(&arguments->pools[arguments->pool_count++].buffer));
}

static const char *add_writable_pool(Arguments *arguments, godot_variant *home) {
    if (arguments->count == MAX_ARGUMENTS) {
        return refuse(arguments, TOO_MANY);
    }
    return lock_pool_for_writing(next_pool(arguments), home)
               ? add_locked_pool(arguments)
               : refuse(arguments, "is in an Array, so it must be a Pool array of numbers, and be passed once");
}

static const char *add_writable_pools(Arguments *arguments, const godot_variant *variant) {
    godot_array array = api->godot_variant_as_array(variant);
    const char *refusal = NULL;
    for (godot_int i = 0; !refusal && i < api->godot_array_size(&array); i++) {
        refusal = add_writable_pool(arguments, api->godot_array_operator_index(&array, i));
    }
    // The variant shares the items, and keeps them where they are.
    api->godot_array_destroy(&array);
    return refusal;
}

static const char *add_variant(Arguments *arguments, const godot_variant *variant) {
    if (arguments->count == MAX_ARGUMENTS) {
        return refuse(arguments, TOO_MANY);
    }
    switch (api->godot_variant_get_type(variant)) {
    case GODOT_VARIANT_TYPE_BOOL:
        return add(arguments, fajin_bool(api->godot_variant_as_bool(variant)));
    case GODOT_VARIANT_TYPE_INT:
        return add(arguments, fajin_int(api->godot_variant_as_int(variant)));
    case GODOT_VARIANT_TYPE_REAL:
        return add(arguments, fajin_float(api->godot_variant_as_real(variant)));
    case GODOT_VARIANT_TYPE_VECTOR2: {
        godot_vector2 vector = api->godot_variant_as_vector2(variant);
        return add_vector(arguments, &vector, sizeof vector);
    }
    case GODOT_VARIANT_TYPE_VECTOR3: {
        godot_vector3 vector = api->godot_variant_as_vector3(variant);
        return add_vector(arguments, &vector, sizeof vector);
    }
    case GODOT_VARIANT_TYPE_COLOR: {
        godot_color color = api->godot_variant_as_color(variant);
        return add_vector(arguments, &color, sizeof color);
    }
    case GODOT_VARIANT_TYPE_ARRAY:
        return add_writable_pools(arguments, variant);
    default:
        return lock_pool_for_reading(next_pool(arguments), variant)
                   ? add_locked_pool(arguments)
                   : refuse(arguments, "must be a bool, int, float, Vector2, Vector3, Color or Pool array of numbers");
    }
}

const char *borrow_arguments(Arguments *arguments, godot_variant **given, int count) {
    arguments->count = arguments->pool_count = 0;
    const char *refusal = NULL;
    for (int i = 0; !refusal && i < count; i++) {
        refusal = add_variant(arguments, given[i]);
    }
    return refusal;
}

void return_arguments(Arguments *arguments) {
    for (size_t i = 0; i < arguments->pool_count; i++) {
        unlock_pool(&arguments->pools[i]);
    }
}
