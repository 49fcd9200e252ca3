#include "engine.h"

#include <fajin.h>

#include "arguments.h"
#include "printer.h"
#include "results.h"

#define CLASS_NAME "FajinEngine"

typedef struct {
    FajinEngine engine;
    Printer printer;
    // Of the latest `load_source` or `run`. Empty if that succeeded.
    godot_dictionary error;
} Instance;

static void set_entry(godot_dictionary *dictionary, const char *name, godot_variant value) {
    godot_variant key = variant_of_text(name);
    api->godot_dictionary_set(dictionary, &key, &value);
    api->godot_variant_destroy(&key);
    api->godot_variant_destroy(&value);
}

// Keeps the error for `get_error`, and shows it in Godot's log and debugger.
static void fail(Instance *self, const FajinError *error) {
    godot_variant line;
    api->godot_variant_new_int(&line, (int64_t)error->line);
    set_entry(&self->error, "class", variant_of_text(error->class_name));
    set_entry(&self->error, "message", variant_of_text(error->message));
    set_entry(&self->error, "file", variant_of_text(error->file));
    set_entry(&self->error, "line", line);
    api->godot_print_error(error->report, CLASS_NAME, error->file, (int)error->line);
}

static void refuse(Instance *self, const char *message) {
    fail(self, &(FajinError){.class_name = "TypeError", .message = message, .file = "", .report = message});
}

static bool succeeded(Instance *self, FajinStatus status) {
    if (status != FAJIN_OK) {
        fail(self, fajin_last_error());
    }
    return status == FAJIN_OK;
}

static bool is_string(const godot_variant *variant) {
    return api->godot_variant_get_type(variant) == GODOT_VARIANT_TYPE_STRING;
}

// load_source(path: String, source: String) -> bool
static godot_variant load_source(godot_object *object, void *data, void *instance, int count, godot_variant **given) {
    (void)object, (void)data;
    Instance *self = instance;
    api->godot_dictionary_clear(&self->error);
    bool is_loaded = false;
    if (count != 2 || !is_string(given[0]) || !is_string(given[1])) {
        refuse(self, "load_source() takes two strings: a path and the source");
    } else {
        godot_char_string path = utf8_of_variant(given[0]), source = utf8_of_variant(given[1]);
        const char *path_text = api->godot_char_string_get_data(&path);
        is_loaded = succeeded(self, fajin_load(self->engine, path_text, api->godot_char_string_get_data(&source)));
        api->godot_char_string_destroy(&path);
        api->godot_char_string_destroy(&source);
    }
    godot_variant result;
    api->godot_variant_new_bool(&result, is_loaded);
    return result;
}

static bool find_kernel(Instance *self, const godot_variant *name, FajinKernel *kernel) {
    godot_char_string utf8 = utf8_of_variant(name);
    FajinStatus status = fajin_find_kernel(self->engine, api->godot_char_string_get_data(&utf8), kernel);
    api->godot_char_string_destroy(&utf8);
    return succeeded(self, status);
}

static void call_kernel(Instance *self, FajinKernel kernel, const Arguments *arguments, godot_variant *result) {
    FajinValue values[MAX_RESULTS];
    size_t count;
    FajinStatus status =
        fajin_call(self->engine, kernel, arguments->values, arguments->count, values, MAX_RESULTS, &count);
    const char *refusal = succeeded(self, status) ? convert_results(values, count, result) : NULL;
    if (refusal) {
        refuse(self, refusal);
    }
}

// run(name: String, ...) -> Variant
static godot_variant run(godot_object *object, void *data, void *instance, int count, godot_variant **given) {
    (void)object, (void)data;
    Instance *self = instance;
    api->godot_dictionary_clear(&self->error);
    godot_variant result;
    api->godot_variant_new_nil(&result);
    FajinKernel kernel;
    if (count == 0 || !is_string(given[0])) {
        refuse(self, "run() takes a kernel's name, and then its arguments");
    } else if (find_kernel(self, given[0], &kernel)) {
        Arguments arguments;
        const char *refusal = borrow_arguments(&arguments, given + 1, count - 1);
        if (refusal) {
            refuse(self, refusal);
        } else {
            call_kernel(self, kernel, &arguments, &result);
        }
        return_arguments(&arguments);
    }
    return result;
}

// get_error() -> Dictionary
static godot_variant get_error(godot_object *object, void *data, void *instance, int count, godot_variant **given) {
    (void)object, (void)data, (void)count, (void)given;
    // A copy, or the next call would clear what the script has kept.
    godot_dictionary copy;
    api->godot_dictionary_new(&copy);
    const godot_dictionary *error = &((Instance *)instance)->error;
    for (godot_variant *key = NULL; (key = api->godot_dictionary_next(error, key));) {
        api->godot_dictionary_set(&copy, key, api->godot_dictionary_operator_index_const(error, key));
    }
    godot_variant result;
    api->godot_variant_new_dictionary(&result, &copy);
    api->godot_dictionary_destroy(&copy);
    return result;
}

static void *create(godot_object *object, void *data) {
    (void)object, (void)data;
    Instance *self = api->godot_alloc(sizeof *self);
    *self = (Instance){0};
    api->godot_dictionary_new(&self->error);
    FajinOptions options = {.size = sizeof options, .user_data = &self->printer, .print = print_in_godot};
    // If this fails the handle stays zero, which each later call reports.
    succeeded(self, fajin_create_engine(&options, &self->engine));
    return self;
}

static void destroy(godot_object *object, void *data, void *instance) {
    (void)object, (void)data;
    Instance *self = instance;
    succeeded(self, fajin_destroy_engine(self->engine));
    close_printer(&self->printer);
    api->godot_dictionary_destroy(&self->error);
    api->godot_free(self);
}

void register_engine_class(const godot_gdnative_ext_nativescript_api_struct *nativescript, void *library) {
    static const struct {
        const char *name;
        godot_instance_method body;
    } methods[] = {
        {"load_source", {.method = load_source}},
        {"run", {.method = run}},
        {"get_error", {.method = get_error}},
    };
    nativescript->godot_nativescript_register_class(library, CLASS_NAME, "Reference",
                                                    (godot_instance_create_func){.create_func = create},
                                                    (godot_instance_destroy_func){.destroy_func = destroy});
    godot_method_attributes local = {GODOT_METHOD_RPC_MODE_DISABLED};
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++) {
        nativescript->godot_nativescript_register_method(library, CLASS_NAME, methods[i].name, local, methods[i].body);
    }
}
