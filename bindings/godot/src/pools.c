#include "pools.h"

struct PoolType {
    godot_variant_type variant_type;
    FajinScalar scalar;
    // The numbers in an element.
    size_t width;
    void (*lock)(Pool *pool, const godot_variant *variant);
    void (*unlock)(Pool *pool);
};

// GDNative has the same functions for each type, under different names.
#define POOL_FUNCTIONS(name)                                                                                           \
    static void lock_##name(Pool *pool, const godot_variant *variant) {                                                \
        godot_pool_##name##_array *array = &pool->array.of_##name;                                                     \
        *array = api->godot_variant_as_pool_##name##_array(variant);                                                   \
        pool->shape[0] = (size_t)api->godot_pool_##name##_array_size(array);                                           \
        if (pool->home) {                                                                                              \
            api->godot_variant_destroy(pool->home);                                                                    \
            api->godot_variant_new_nil(pool->home);                                                                    \
            pool->lock = api->godot_pool_##name##_array_write(array);                                                  \
            pool->buffer.data = api->godot_pool_##name##_array_write_access_ptr(pool->lock);                           \
        } else {                                                                                                       \
            pool->lock = api->godot_pool_##name##_array_read(array);                                                   \
            pool->buffer.data = (void *)api->godot_pool_##name##_array_read_access_ptr(pool->lock);                    \
        }                                                                                                              \
    }                                                                                                                  \
                                                                                                                       \
    static void unlock_##name(Pool *pool) {                                                                            \
        if (pool->home) {                                                                                              \
            api->godot_pool_##name##_array_write_access_destroy(pool->lock);                                           \
            api->godot_variant_new_pool_##name##_array(pool->home, &pool->array.of_##name);                            \
        } else {                                                                                                       \
            api->godot_pool_##name##_array_read_access_destroy(pool->lock);                                            \
        }                                                                                                              \
        api->godot_pool_##name##_array_destroy(&pool->array.of_##name);                                                \
    }

POOL_FUNCTIONS(byte)
POOL_FUNCTIONS(int)
POOL_FUNCTIONS(real)
POOL_FUNCTIONS(vector2)
POOL_FUNCTIONS(vector3)
POOL_FUNCTIONS(color)

static const PoolType TYPES[] = {
    {GODOT_VARIANT_TYPE_POOL_BYTE_ARRAY, FAJIN_U8, 1, lock_byte, unlock_byte},
    {GODOT_VARIANT_TYPE_POOL_INT_ARRAY, FAJIN_I32, 1, lock_int, unlock_int},
    {GODOT_VARIANT_TYPE_POOL_REAL_ARRAY, FAJIN_F32, 1, lock_real, unlock_real},
    {GODOT_VARIANT_TYPE_POOL_VECTOR2_ARRAY, FAJIN_F32, 2, lock_vector2, unlock_vector2},
    {GODOT_VARIANT_TYPE_POOL_VECTOR3_ARRAY, FAJIN_F32, 3, lock_vector3, unlock_vector3},
    {GODOT_VARIANT_TYPE_POOL_COLOR_ARRAY, FAJIN_F32, 4, lock_color, unlock_color},
};

static bool lock_pool(Pool *pool, const godot_variant *variant, godot_variant *home) {
    for (const PoolType *type = TYPES; type < TYPES + sizeof TYPES / sizeof *TYPES; type++) {
        if (type->variant_type == api->godot_variant_get_type(variant)) {
            FajinBuffer buffer = {
                .scalar = type->scalar, .rank = type->width == 1 ? 1 : 2, .shape = pool->shape, .read_only = !home};
            *pool = (Pool){.type = type, .home = home, .shape = {0, type->width}, .buffer = buffer};
            type->lock(pool, variant);
            return true;
        }
    }
    return false;
}

bool lock_pool_for_reading(Pool *pool, const godot_variant *variant) {
    return lock_pool(pool, variant, NULL);
}

bool lock_pool_for_writing(Pool *pool, godot_variant *home) {
    return lock_pool(pool, home, home);
}

void unlock_pool(Pool *pool) {
    pool->type->unlock(pool);
}
