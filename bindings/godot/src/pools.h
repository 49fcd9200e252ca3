// Reaches the memory of Godot's Pool arrays of numbers, whatever their type.

#ifndef FAJIN_GODOT_POOLS_H
#define FAJIN_GODOT_POOLS_H

#include <fajin.h>

#include "godot.h"

typedef struct PoolType PoolType;

// A Pool array whose memory is locked.
typedef struct {
    const PoolType *type;
    union {
        godot_pool_byte_array of_byte;
        godot_pool_int_array of_int;
        godot_pool_real_array of_real;
        godot_pool_vector2_array of_vector2;
        godot_pool_vector3_array of_vector3;
        godot_pool_color_array of_color;
    } array;
    void *lock;
    // Where it goes back to, or NULL if it is only read.
    godot_variant *home;
    size_t shape[2];
    FajinBuffer buffer;
} Pool;

// Both give false, and do nothing, if the variant is no Pool array of numbers. A locked `pool` must not move.
bool lock_pool_for_reading(Pool *pool, const godot_variant *variant);

// Godot copies an array that is written while it has two owners. So this takes it out of `home`, until it is unlocked.
bool lock_pool_for_writing(Pool *pool, godot_variant *home);

void unlock_pool(Pool *pool);

#endif
