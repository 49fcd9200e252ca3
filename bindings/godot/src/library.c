// What Godot calls as it loads the library.

#include "engine.h"

const godot_gdnative_core_api_struct *api;

GDN_EXPORT void godot_gdnative_init(godot_gdnative_init_options *options) {
    api = options->api_struct;
}

GDN_EXPORT void godot_gdnative_terminate(godot_gdnative_terminate_options *options) {
    (void)options;
    api = NULL;
}

GDN_EXPORT void godot_nativescript_init(void *library) {
    for (unsigned i = 0; i < api->num_extensions; i++) {
        if (api->extensions[i]->type == GDNATIVE_EXT_NATIVESCRIPT) {
            register_engine_class((const godot_gdnative_ext_nativescript_api_struct *)api->extensions[i], library);
        }
    }
}
