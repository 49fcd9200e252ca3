// Each thing that the Rust crate does can be done through C.

#include <map>

#include "harness.h"

using std::string;
using std::to_string;

static const char *const kernels = R"(
Ray = ti.types.struct(origin=ti.math.vec3, bounces=ti.u8)
columns = ti.field(ti.i32, (2, 3), order='ji', offset=(-1, 5))
rock = ti.Vector.field(2, ti.i16)
builder = ti.FieldsBuilder()
builder.pointer(ti.ij, 8).dense(ti.ij, 2).place(rock)
builder.finalize()
rock[3, 4] = [1, 2]

@ti.kernel
def mix(a: ti.i8, b: ti.u64, c: ti.math.vec2) -> tuple[ti.i32, ti.u64, ti.math.vec2]:
    return a, b, c * 2

@ti.kernel
def number(grid: ti.types.ndarray(ndim=2)):
    for i, j in grid:
        grid[i, j] = 10 * i + j

@ti.kernel
def total(values: ti.template()) -> ti.i32:
    result = 0
    for i, j in values:
        result += values[i, j]
    return result

@ti.kernel
def trace(ray: Ray, hits: ti.types.ndarray(ti.math.mat2)):
    pass

def shout(word, flag, items):
    return word.upper(), not flag, sum(items)
)";

static void values_and_buffers_go_in_and_results_come_out(FajinTier tier) {
    FajinOptions options = default_options();
    options.tier = tier;
    Engine engine(kernels, options);
    const FajinValue *results = engine.results;
    float pair[] = {0.5, 4};
    const size_t two = 2;
    const FajinBuffer vector{pair, FAJIN_F32, 1, &two, nullptr, true};
    const FajinValue arguments[] = {fajin_int(-3), fajin_uint(UINT64_MAX), fajin_buffer(&vector)};
    OK(fajin_call(engine, engine.kernel("mix"), arguments, 3, engine.results, 4, nullptr));
    EXPECT(results[0].kind == FAJIN_INT && results[0].as.integer == -3);
    EXPECT(results[1].kind == FAJIN_UINT && results[1].as.unsigned_integer == UINT64_MAX);
    EXPECT(results[2].kind == FAJIN_FLOAT && results[2].as.real == 1 && results[3].as.real == 8);

    engine.results[1] = fajin_int(7);
    OK(fajin_call(engine, engine.kernel("mix"), arguments, 3, engine.results, 1, &engine.result_count));
    EXPECT(engine.result_count == 4 && results[1].as.integer == 7);

    const FajinValue items[] = {fajin_int(1), fajin_float(2.5)};
    OK(engine.call("shout", {fajin_text("hey"), fajin_bool(false), fajin_list(items, 2)}));
    EXPECT(results[0].kind == FAJIN_TEXT && results[0].as.text == string("HEY"));
    EXPECT(results[1].kind == FAJIN_BOOL && results[1].as.boolean && results[2].as.real == 3.5);

    std::vector<int16_t> cells(6);
    const size_t shape[] = {2, 3};
    const ptrdiff_t backwards[] = {-2, 4};
    const FajinBuffer packed{&cells[0], FAJIN_I16, 2, shape, nullptr, false};
    const FajinBuffer turned{&cells[1], FAJIN_I16, 2, shape, backwards, false};
    OK(engine.call("number", {fajin_buffer(&packed)}));
    EXPECT(cells == std::vector<int16_t>{0, 1, 2, 10, 11, 12});
    OK(engine.call("number", {fajin_buffer(&turned)}));
    EXPECT(cells == std::vector<int16_t>{10, 0, 11, 1, 12, 2});
}

static void kernels_and_fields_are_listed_with_their_types() {
    static string lines;
    Engine engine(kernels);
    const auto add_kernel = [](void *engine, const FajinKernelInfo *kernel) {
        static_cast<Engine *>(engine)->kernel(kernel->name);
        lines += kernel->name;
        for (size_t n = 0; n < kernel->parameter_count; n++) lines += string(" ") + kernel->parameters[n].name;
        for (size_t n = 0; n < kernel->result_count; n++) lines += string(" ->") + kernel->results[n].type->text;
        lines += "\n";
        if (kernel->name == string("number")) {
            EXPECT(kernel->parameters[0].type->rank == 2 && !kernel->parameters[0].type->element);
        } else if (kernel->name == string("total")) {
            EXPECT(kernel->parameters[0].type->kind == FAJIN_TYPE_TEMPLATE);
        } else if (kernel->name == string("trace")) {
            const FajinType *ray = kernel->parameters[0].type, *hits = kernel->parameters[1].type;
            EXPECT(ray->kind == FAJIN_TYPE_STRUCT && ray->member_count == 2);
            EXPECT(ray->members[1].name == string("bounces") && ray->members[1].type->scalar == FAJIN_U8);
            EXPECT(hits->kind == FAJIN_TYPE_ARRAY && hits->rank == -1 && hits->element->kind == FAJIN_TYPE_MATRIX);
            EXPECT(hits->element->rank == 2 && hits->element->shape[1] == 2);
        }
    };
    OK(fajin_list_kernels(engine, add_kernel, &engine));
    for (const char *line : {"mix a b c ->i32 ->u64 ->f32[2]\n", "number grid\n", "total values ->i32\n", "trace"}) {
        EXPECT(lines.find(line) != string::npos);
    }

    const auto add_field = [](void *, const FajinFieldInfo *field) {
        lines += string(field->name) + " " + field->element->text + (field->is_sparse ? " sparse" : "");
        for (size_t axis = 0; axis < field->rank; axis++) {
            lines += " " + to_string(field->offset[axis]) + "+" + to_string(field->shape[axis]);
        }
        lines += "\n";
    };
    lines.clear();
    OK(fajin_list_fields(engine, add_field, nullptr));
    EXPECT(lines == "columns i32 -1+2 5+3\nrock i16[2] sparse 0+16 0+16\n");
    lines.clear();
    OK(fajin_describe_field(engine, engine.field("columns"), add_field, nullptr));
    EXPECT(lines == "columns i32 -1+2 5+3\n");
}

static void fields_are_copied_pinned_walked_and_destroyed() {
    Engine engine(kernels);
    const FajinField columns = engine.field("columns"), rock = engine.field("rock");
    double numbers[] = {1, 2, 3, 4, 5, 6};
    const size_t six = 6;
    const FajinBuffer flat{numbers, FAJIN_F64, 1, &six, nullptr, false};
    OK(fajin_copy_to_field(engine, columns, &flat));
    OK(engine.call("total", {fajin_field(columns)}));
    EXPECT(engine.results[0].as.integer == 21);

    FajinTensor tensor;
    FajinBuffer pinned;
    OK(fajin_pin_field(engine, columns, &tensor));
    OK(fajin_tensor_buffer(tensor, &pinned));
    EXPECT(pinned.scalar == FAJIN_I32 && pinned.rank == 2 && pinned.shape[1] == 3 && pinned.strides[1] == 8);
    EXPECT(static_cast<int32_t *>(pinned.data)[1] == 4);
    OK(engine.call("number", {fajin_buffer(&pinned)}));
    OK(fajin_release_tensor(tensor));
    OK(fajin_copy_from_field(engine, columns, &flat));
    EXPECT(numbers[2] == 2 && numbers[3] == 10);

    int blocks = 0;
    const auto visit = [](void *blocks, const FajinBlock *block) {
        EXPECT(block->rank == 2 && block->origin[0] == 2 && block->origin[1] == 4 && block->shape[0] == 2);
        EXPECT(block->scalar == FAJIN_I16 && block->number_count == 8);
        EXPECT(static_cast<const int16_t *>(block->numbers)[5] == 2);
        ++*static_cast<int *>(blocks);
    };
    OK(fajin_for_each_block(engine, rock, visit, &blocks));
    EXPECT(blocks == 1);

    int16_t cells[16 * 16 * 2] = {};
    const size_t count = sizeof cells / sizeof *cells;
    const FajinBuffer all{cells, FAJIN_I16, 1, &count, nullptr, false};
    cells[count - 1] = 7;
    OK(fajin_copy_to_field(engine, rock, &all));
    cells[count - 1] = 0;
    OK(fajin_copy_from_field(engine, rock, &all));
    EXPECT(cells[count - 1] == 7 && cells[(3 * 16 + 4) * 2] == 0);

    OK(fajin_destroy_field(engine, rock));
    REFUSED(FAJIN_ERROR, "destroyed", fajin_for_each_block(engine, rock, visit, &blocks));
}

static void each_number_type_has_its_enumerator() {
    const char *const names[] = {"u1", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "f32", "f64"};
    const FajinScalar scalars[] = {FAJIN_U1,  FAJIN_I8,  FAJIN_I16, FAJIN_I32, FAJIN_I64, FAJIN_U8,
                                   FAJIN_U16, FAJIN_U32, FAJIN_U64, FAJIN_F16, FAJIN_F32, FAJIN_F64};
    for (size_t n = 0; n < 12; n++) {
        const string type = string("ti.") + names[n];
        const string body = "x = ti.field(" + type + ", 2)\n"
                            "@ti.kernel\ndef take(a: ti.types.ndarray(" + type + ")): pass";
        Engine engine(body.c_str());
        FajinBlock seen{};
        const auto keep = [](void *seen, const FajinBlock *block) { *static_cast<FajinBlock *>(seen) = *block; };
        OK(fajin_for_each_block(engine, engine.field("x"), keep, &seen));
        EXPECT(seen.scalar == scalars[n] && seen.number_count == 2);
        uint64_t cell = 0;
        const size_t one = 1;
        const FajinBuffer buffer{&cell, scalars[n], 1, &one, nullptr, false};
        OK(engine.call("take", {fajin_buffer(&buffer)}));
    }
}

static void the_host_gives_constants_and_functions() {
    Engine engine;
    const FajinValue gravity[] = {fajin_float(0), fajin_int(-10)};
    OK(fajin_define_constant(engine, "GRAVITY", fajin_list(gravity, 2)));
    const auto last = [](void *, const FajinValue *arguments, size_t count, FajinReply reply) {
        if (count > 0) OK(fajin_reply_value(reply, arguments[count - 1]));
    };
    OK(fajin_define_function(engine, "last", last, nullptr));
    OK(engine.load("assert GRAVITY == (0.0, -10) and last() is None\n"
                   "assert last(1, [True, 'a', [None, 2**63, 0.5]]) == (True, 'a', (None, 2**63, 0.5))"));
}

struct World {
    std::map<string, string> files;
    string printed[2];
    int flushes = 0;
};

static FajinFileResult access_file(void *world, FajinFileAction action, const char *path, const void *bytes,
                                   size_t size, FajinReply reply) {
    auto &files = static_cast<World *>(world)->files;
    const string given(static_cast<const char *>(bytes), size);
    if (path == string("secret")) return FAJIN_FILE_DENIED;
    switch (action) {
        case FAJIN_FILE_READ:
            if (!files.count(path)) return FAJIN_FILE_NOT_FOUND;
            for (const char &byte : files[path]) OK(fajin_reply_bytes(reply, &byte, 1));
            break;
        case FAJIN_FILE_WRITE: files[path] = given; break;
        case FAJIN_FILE_APPEND: files[path] += given; break;
        case FAJIN_FILE_REPLACE: files[path] = "whole"; break;
        case FAJIN_FILE_REMOVE: files.erase(path); break;
        case FAJIN_FILE_CREATE_DIR: return FAJIN_FILE_EXISTS;
        case FAJIN_FILE_READ_DIR:
            for (const auto &file : files) OK(fajin_reply_bytes(reply, file.first.data(), file.first.size()));
            break;
        case FAJIN_FILE_CURRENT_DIR: OK(fajin_reply_bytes(reply, "/game", 5)); break;
    }
    return FAJIN_FILE_DONE;
}

static void printing_files_and_settings_go_through_the_host() {
    World world;
    world.files["mods/extra.py"] = "ANSWER = 42";
    world.files["main.py"] = R"(
import os, sys, extra, numpy as np, taichi as ti
assert (__name__, sys.argv, extra.ANSWER) == ('__main__', ['main.py', '--fast'], 42)
assert (os.getcwd(), os.environ.get('LEVEL'), os.environ.get('HOME')) == ('/game', '3', None)
for mode in 'wwa':
    with open('log', mode) as log:
        log.write('x')
np.save('saved.npy', np.zeros(1))
os.remove('main.py')
assert os.listdir('.') == ['log', 'mods/extra.py', 'saved.npy']

def raises(kind, attempt):
    try:
        attempt()
    except kind:
        return True
assert raises(PermissionError, lambda: open('secret')) and raises(FileNotFoundError, lambda: open('absent'))
assert raises(FileExistsError, lambda: os.mkdir('made')) and raises((OSError, ValueError), lambda: open('log\0'))

ti.init()
@ti.kernel
def greet():
    print('from a kernel')
greet()
print('done', flush=True)
sys.stderr.write('oh')
)";
    const char *const argument = "--fast", *const folder = "mods";
    FajinOptions options = default_options();
    options.arguments = &argument, options.argument_count = 1;
    options.import_paths = &folder, options.import_path_count = 1;
    options.user_data = &world;
    options.access_file = access_file;
    options.read_environment = [](void *, const char *name) { return name == string("LEVEL") ? "3" : nullptr; };
    options.print = [](void *world, FajinStream stream, const char *text, size_t size) {
        EXPECT(std::strlen(text) == size);
        static_cast<World *>(world)->printed[stream] += text;
        static_cast<World *>(world)->flushes += size == 0;
        return true;
    };
    OK(fajin_run(Engine("", options), "main.py", nullptr));
    EXPECT(world.files["log"] == "xx" && world.files["saved.npy"] == "whole");
    EXPECT(world.printed[FAJIN_STREAM_OUTPUT] == "from a kernel\ndone\n" && world.flushes > 0);
    EXPECT(world.printed[FAJIN_STREAM_ERROR] == "oh");

    REFUSED(FAJIN_ERROR, "no access to files", fajin_run(Engine(), "main.py", nullptr));
}

static void jobs_may_run_late_twice_or_never() {
    static std::vector<FajinJob> shared, spawned;
    FajinOptions options = default_options();
    options.threads = 3;
    options.share_job = [](void *, FajinJob job, size_t) { shared.push_back(job); };
    options.spawn_job = [](void *, FajinJob job) { spawned.push_back(job); };
    {
        Engine engine(R"(
@ti.kernel
def count(step: ti.template()) -> ti.i32:
    total = 0
    for i in range(20000):
        x = 0.0
        for j in range(20):
            x += ti.sin(i + j)
        total += step + int(x / 100)
    return total
)", options);
        for (const int step : {1, 1, 2, 2}) {
            OK(engine.call("count", {fajin_int(step)}));
            EXPECT(engine.results[0].as.integer == 20000 * step);
        }
        EXPECT(!shared.empty() && spawned.size() >= 2);
        OK(fajin_run_job(shared[0]));
        OK(fajin_run_job(spawned[0]));
        REFUSED(FAJIN_BAD_HANDLE, "it has run", fajin_run_job(spawned[0]));
    }
    REFUSED(FAJIN_BAD_HANDLE, "destroyed", fajin_run_job(shared[0]));
    REFUSED(FAJIN_BAD_HANDLE, "destroyed", fajin_run_job(spawned[1]));
}

static void a_deterministic_engine_keeps_the_order_of_a_loop() {
    FajinOptions options = default_options();
    options.deterministic = true;
    Engine engine(R"(
chain = ti.field(ti.i32, 1000)
@ti.kernel
def follow() -> ti.i32:
    for i in range(1, 1000):
        chain[i] = chain[i - 1] + 1
    return chain[999]
assert follow() == 999
)", options);
}

static void a_reload_reports_what_it_does_and_refuses_to_lose_data() {
    const string head = "import taichi as ti\n", step = "@ti.kernel\ndef step(): a[0] += 1\n";
    const string first = head + "a, b = ti.field(ti.i32, 2), ti.field(ti.i32, 2)\n" + step;
    const string second = head + "a = ti.field(ti.i32, 3)\n" + step + "def first(): return a[0]\n";
    Engine engine(first.c_str());
    OK(engine.call("step"));
    REFUSED(FAJIN_ERROR, "lose the data of `b`", engine.load(second));

    using Outcomes = std::map<string, FajinOutcome>;
    Outcomes outcomes;
    const auto note = [](void *all, const FajinChange *it) { (*static_cast<Outcomes *>(all))[it->name] = it->outcome; };
    OK(fajin_reload(engine, "game.py", second.c_str(), FAJIN_DISCARD_WHAT_CANNOT_BE_KEPT, note, nullptr, &outcomes));
    EXPECT(outcomes == Outcomes{{"a", FAJIN_RESIZED}, {"b", FAJIN_DISCARDED}, {"step", FAJIN_KEPT}});
    OK(engine.load(second + "a[0] = 9"));
    OK(engine.call("first"));
    EXPECT(engine.results[0].as.integer == 1);

    const string bare = "a = ti.field(ti.i32, 3)\ndef first(): pass\n";
    REFUSED(FAJIN_ERROR, "the host uses `step`", engine.load(bare));
    OK(fajin_stop_using(engine, "step"));
    OK(engine.load(bare));
    OK(fajin_declare_interface(engine, "def first(): ..."));
    REFUSED(FAJIN_ERROR, "declared", fajin_reload(engine, "game.py", "", FAJIN_DISCARD_EVERYTHING, nullptr, nullptr, nullptr));
}

static void a_check_visits_each_error() {
    Engine engine;
    string found;
    const auto note = [](void *all, const FajinFinding *it) {
        *static_cast<string *>(all) += string(it->file) + ":" + to_string(it->line) + ":" + to_string(it->column) +
                                       (it->is_error ? " error;" : " warning;");
    };
    OK(fajin_check(engine, "mod.py", "import taichi as ti\n@ti.kernel\ndef step(): print(a, b)", note, &found));
    EXPECT(found == "mod.py:3:19 error;mod.py:3:22 error;");
}

int main() {
    values_and_buffers_go_in_and_results_come_out(FAJIN_TIER_INTERPRETER);
    values_and_buffers_go_in_and_results_come_out(FAJIN_TIER_JIT);
    kernels_and_fields_are_listed_with_their_types();
    fields_are_copied_pinned_walked_and_destroyed();
    each_number_type_has_its_enumerator();
    the_host_gives_constants_and_functions();
    printing_files_and_settings_go_through_the_host();
    jobs_may_run_late_twice_or_never();
    a_deterministic_engine_keeps_the_order_of_a_loop();
    a_reload_reports_what_it_does_and_refuses_to_lose_data();
    a_check_visits_each_error();
}
