// The class `FajinEngine`, as GDScript sees it.

#ifndef FAJIN_GODOT_ENGINE_H
#define FAJIN_GODOT_ENGINE_H

#include "godot.h"

void register_engine_class(const godot_gdnative_ext_nativescript_api_struct *nativescript, void *library);

#endif
