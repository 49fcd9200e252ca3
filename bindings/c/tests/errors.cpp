// Each wrong use is a status with a message.

#include <cmath>
#include <thread>

#include "harness.h"

static const char *const kernels = R"(
level = ti.field(ti.f32, 4)
rock = ti.field(ti.i32)
ti.root.pointer(ti.i, 4).dense(ti.i, 2).place(rock)

@ti.kernel
def divide(by: ti.i32) -> ti.i32:
    return 12 // by

@ti.kernel
def clear(cells: ti.types.ndarray()):
    for i in cells:
        cells[i] = 0

def ask(): callback()
def take(value): pass
def forever():
    while True: pass
)";

template <typename Enum>
static void set_number(Enum &place, int number) {
    std::memcpy(&place, &number, sizeof place);
}

static void program_errors_have_a_class_and_a_position() {
    EXPECT(fajin_last_error()->status == FAJIN_OK && *fajin_last_error()->message == 0);
    Engine engine(kernels);
    REFUSED(FAJIN_ERROR, "division by zero", engine.call("divide", {fajin_int(0)}));
    const FajinError *error = fajin_last_error();
    EXPECT(error->file == std::string("game.py") && error->line == 9 && std::strstr(error->report, "12 // by"));
    EXPECT(!error->has_exit_status && engine.result_count == 0);

    std::thread([] { REFUSED(FAJIN_BAD_HANDLE, "null", fajin_interrupt(FajinEngine{})); }).join();
    EXPECT(fajin_last_error()->line == 9);

    REFUSED(FAJIN_ERROR, "", engine.load("def broken(:"));
    EXPECT(fajin_last_error()->class_name == std::string("SyntaxError"));
    REFUSED(FAJIN_ERROR, "a\uFFFDb", engine.load("raise ValueError('a\\0b')"));
    REFUSED(FAJIN_ERROR, "", fajin_run(engine, "main.py", "exit(3)"));
    EXPECT(fajin_last_error()->has_exit_status && fajin_last_error()->exit_status == 3);
}

static void null_and_stale_handles_are_refused() {
    FajinEngine gone;
    FajinKernel kernel;
    FajinField field;
    FajinTensor tensor;
    FajinBuffer buffer;
    {
        Engine engine(kernels);
        gone = engine, kernel = engine.kernel("divide"), field = engine.field("level");
        EXPECT(engine.kernel("divide").id == kernel.id);
        OK(fajin_pin_field(engine, field, &tensor));
    }
    Engine other(kernels);
    other.kernel("divide"), other.field("level");
    const FajinValue one = fajin_int(1);
    REFUSED(FAJIN_BAD_HANDLE, "destroyed", fajin_load(gone, "game.py", ""));
    REFUSED(FAJIN_BAD_HANDLE, "destroyed", fajin_call(gone, kernel, &one, 1, nullptr, 0, nullptr));
    REFUSED(FAJIN_BAD_HANDLE, "destroyed", fajin_interrupt(gone));
    REFUSED(FAJIN_BAD_HANDLE, "destroyed", fajin_destroy_engine(gone));
    REFUSED(FAJIN_BAD_HANDLE, "another engine", fajin_call(other, kernel, &one, 1, nullptr, 0, nullptr));
    REFUSED(FAJIN_BAD_HANDLE, "another engine", fajin_destroy_field(other, field));
    REFUSED(FAJIN_BAD_HANDLE, "another engine", other.call("take", {fajin_field(field)}));

    OK(fajin_release_tensor(tensor));
    REFUSED(FAJIN_BAD_HANDLE, "released", fajin_tensor_buffer(tensor, &buffer));
    REFUSED(FAJIN_BAD_HANDLE, "released", fajin_release_tensor(tensor));

    REFUSED(FAJIN_BAD_HANDLE, "null", fajin_destroy_engine(FajinEngine{}));
    REFUSED(FAJIN_BAD_HANDLE, "null", fajin_warm_up(other, FajinKernel{}, nullptr, 0));
    REFUSED(FAJIN_BAD_HANDLE, "null", fajin_pin_field(other, FajinField{}, &tensor));
    REFUSED(FAJIN_BAD_HANDLE, "null", fajin_release_tensor(FajinTensor{}));
    REFUSED(FAJIN_BAD_HANDLE, "null", fajin_reply_value(FajinReply{}, one));
    REFUSED(FAJIN_BAD_HANDLE, "null", fajin_run_job(FajinJob{}));

    REFUSED(FAJIN_ERROR, "absent", fajin_find_kernel(other, "absent", &kernel));
    REFUSED(FAJIN_ERROR, "sparse", fajin_pin_field(other, other.field("rock"), &tensor));
    EXPECT(kernel.id == 0 && tensor.id == 0);
}

static void null_pointers_are_refused() {
    Engine engine(kernels);
    FajinKernel kernel = engine.kernel("divide");
    const FajinField field = engine.field("level");
    const FajinValue one = fajin_int(1);
    REFUSED(FAJIN_BAD_ARGUMENT, "`engine` is NULL", fajin_create_engine(nullptr, nullptr));
    REFUSED(FAJIN_BAD_ARGUMENT, "`path` is NULL", fajin_run(engine, nullptr, ""));
    REFUSED(FAJIN_BAD_ARGUMENT, "`source` is NULL", fajin_load(engine, "game.py", nullptr));
    REFUSED(FAJIN_BAD_ARGUMENT, "`arguments` is NULL", fajin_call(engine, kernel, nullptr, 1, nullptr, 0, nullptr));
    REFUSED(FAJIN_BAD_ARGUMENT, "`results` is NULL", fajin_call(engine, kernel, &one, 1, nullptr, 1, nullptr));
    REFUSED(FAJIN_BAD_ARGUMENT, "`kernel` is NULL", fajin_find_kernel(engine, "divide", nullptr));
    REFUSED(FAJIN_BAD_ARGUMENT, "`name` is NULL", fajin_find_kernel(engine, nullptr, &kernel));
    REFUSED(FAJIN_BAD_ARGUMENT, "`target` is NULL", fajin_copy_from_field(engine, field, nullptr));
    REFUSED(FAJIN_BAD_ARGUMENT, "`tensor` is NULL", fajin_pin_field(engine, field, nullptr));
    REFUSED(FAJIN_BAD_ARGUMENT, "`visit` is NULL", fajin_list_kernels(engine, nullptr, nullptr));
    REFUSED(FAJIN_BAD_ARGUMENT, "`visit` is NULL", fajin_for_each_block(engine, field, nullptr, nullptr));
    REFUSED(FAJIN_BAD_ARGUMENT, "`function` is NULL", fajin_define_function(engine, "f", nullptr, nullptr));
    REFUSED(FAJIN_BAD_ARGUMENT, "`buffer` is NULL", engine.call("take", {fajin_buffer(nullptr)}));
    REFUSED(FAJIN_BAD_ARGUMENT, "`text` is NULL", engine.call("take", {fajin_text(nullptr)}));
    REFUSED(FAJIN_BAD_ARGUMENT, "`list.items` is NULL", engine.call("take", {fajin_list(nullptr, 1)}));
}

static void senseless_values_are_refused() {
    Engine engine(kernels);
    FajinValue value = fajin_list(&value, 1), one = fajin_int(1);
    REFUSED(FAJIN_BAD_ARGUMENT, "nested", engine.call("take", {value}));
    REFUSED(FAJIN_BAD_ARGUMENT, "cannot have", engine.call("take", {fajin_list(&one, SIZE_MAX)}));
    set_number(value.kind, 15);
    REFUSED(FAJIN_BAD_ARGUMENT, "15 is not a `FajinKind`", engine.call("take", {value}));
    REFUSED(FAJIN_BAD_ARGUMENT, "UTF-8", engine.call("take", {fajin_text("\xff")}));
    REFUSED(FAJIN_BAD_ARGUMENT, "argument", fajin_define_constant(engine, "F", fajin_field(engine.field("level"))));
    FajinOptions crowded = default_options();
    crowded.threads = SIZE_MAX;
    FajinEngine unmade;
    REFUSED(FAJIN_BAD_ARGUMENT, "more than 1024", fajin_create_engine(&crowded, &unmade));
    REFUSED(FAJIN_BAD_ARGUMENT, "not a number", fajin_set_deadline(engine, NAN));
    REFUSED(FAJIN_BAD_ARGUMENT, "expected 2 results, found 1",
            fajin_call(engine, engine.kernel("divide"), &one, 1, engine.results, 2, nullptr));
}

static void senseless_buffers_are_refused() {
    Engine engine(kernels);
    float cells[4] = {1, 1, 1, 1};
    const size_t three = 3, none = 0, vast[] = {SIZE_MAX / 4, 8};
    const ptrdiff_t odd = 5;
    const auto clear = [&](FajinBuffer buffer) { return engine.call("clear", {fajin_buffer(&buffer)}); };
    REFUSED(FAJIN_BAD_ARGUMENT, "`buffer.data` is NULL", clear({nullptr, FAJIN_F32, 1, &three, nullptr, false}));
    REFUSED(FAJIN_BAD_ARGUMENT, "`buffer.shape` is NULL", clear({cells, FAJIN_F32, 1, nullptr, nullptr, false}));
    REFUSED(FAJIN_BAD_ARGUMENT, "no memory has the shape", clear({cells, FAJIN_F32, 2, vast, nullptr, false}));
    REFUSED(FAJIN_BAD_ARGUMENT, "`FajinScalar`", clear({cells, FajinScalar(15), 1, &three, nullptr, false}));
    REFUSED(FAJIN_ERROR, "cannot use the buffer", clear({cells, FAJIN_F32, 1, &three, &odd, false}));
    REFUSED(FAJIN_ERROR, "read-only", clear({cells, FAJIN_F32, 1, &three, nullptr, true}));
    OK(clear({nullptr, FAJIN_F32, 1, &none, nullptr, false}));
    EXPECT(cells[0] == 1);
}

static void options_are_checked_and_can_grow() {
    struct {
        FajinOptions known = default_options();
        size_t later = 0;
    } longer;
    FajinEngine engine;
    longer.known.size = sizeof longer;
    OK(fajin_create_engine(&longer.known, &engine));
    OK(fajin_destroy_engine(engine));
    longer.later = 1;
    REFUSED(FAJIN_BAD_ARGUMENT, "later version", fajin_create_engine(&longer.known, &engine));
    EXPECT(engine.id == 0);

    FajinOptions options{};
    REFUSED(FAJIN_BAD_ARGUMENT, "sizeof(FajinOptions)", fajin_create_engine(&options, &engine));
    options = default_options(), set_number(options.tier, 3);
    REFUSED(FAJIN_BAD_ARGUMENT, "3 is not a `FajinTier`", fajin_create_engine(&options, &engine));
    options = default_options(), options.argument_count = 1;
    REFUSED(FAJIN_BAD_ARGUMENT, "`options.arguments` is NULL", fajin_create_engine(&options, &engine));
    options = default_options(), options.spawn_job = [](void *, FajinJob) {};
    REFUSED(FAJIN_BAD_ARGUMENT, "both", fajin_create_engine(&options, &engine));

    options = default_options(), options.max_memory = 1 << 20;
    REFUSED(FAJIN_ERROR, "", Engine("", options).load("x = ti.field(ti.f32, 1 << 20)\nx[0] = 1"));
    EXPECT(fajin_last_error()->class_name == std::string("TaichiRuntimeError"));
    REFUSED(FAJIN_ERROR, "memory cap", Engine("", options).load("kept = [str(n) for n in range(10**6)]"));
    OK(Engine("", options).load("for n in range(2000): dropped = 'x' * 1000 + str(n)"));

#ifdef __x86_64__
    options = default_options(), options.isa = FAJIN_ISA_NEON;
    OK(fajin_create_engine(&options, &engine));
    REFUSED(FAJIN_ERROR, "instruction set neon", fajin_load(engine, "game.py", ""));
    OK(fajin_destroy_engine(engine));
#endif
}

static void an_engine_at_work_refuses_its_callbacks_and_other_threads() {
    static FajinReply kept;
    static int calls;
    Engine engine(kernels);
    const auto callback = [](void *data, const FajinValue *, size_t, FajinReply reply) {
        const FajinEngine engine = *static_cast<Engine *>(data);
        const auto try_engine = [engine] {
            REFUSED(FAJIN_BUSY, "at work", fajin_load(engine, "game.py", ""));
            REFUSED(FAJIN_BUSY, "at work", fajin_destroy_engine(engine));
        };
        try_engine();
        std::thread(try_engine).join();
        OK(Engine(kernels).call("divide", {fajin_int(1)}));
        kept = reply, calls++;
    };
    OK(fajin_define_function(engine, "callback", callback, &engine));
    OK(engine.call("ask"));
    EXPECT(calls == 1);
    REFUSED(FAJIN_BAD_HANDLE, "has returned", fajin_reply_error(kept, "too late"));
}

static void a_callback_can_fail() {
    Engine engine(kernels);
    const auto refuse = [](void *, const FajinValue *, size_t, FajinReply reply) { fajin_reply_error(reply, "no"); };
    OK(fajin_define_function(engine, "callback", refuse, nullptr));
    REFUSED(FAJIN_ERROR, "callback() failed: no", engine.call("ask"));
    REFUSED(FAJIN_ERROR, "nested", engine.load("deep = []\nfor _ in range(64): deep = [deep]\ncallback(deep)"));
    const auto babble = [](void *, const FajinValue *, size_t, FajinReply reply) {
        REFUSED(FAJIN_BAD_ARGUMENT, "NULL", fajin_reply_value(reply, fajin_text(nullptr)));
    };
    OK(fajin_define_function(engine, "callback", babble, nullptr));
    REFUSED(FAJIN_ERROR, "reply was not valid", engine.call("ask"));

    FajinOptions options = default_options();
    options.print = [](void *, FajinStream, const char *, size_t) { return false; };
    REFUSED(FAJIN_ERROR, "could not print", Engine("", options).load("print(1)"));
}

static void a_runaway_is_stopped_and_the_engine_stays_usable() {
    Engine engine(kernels);
    for (const double seconds : {0.01, -1.0}) {
        OK(fajin_set_deadline(engine, seconds));
        REFUSED(FAJIN_TIMEOUT, "deadline", engine.call("forever"));
    }
    OK(fajin_set_deadline(engine, INFINITY));
    OK(fajin_interrupt(engine));
    REFUSED(FAJIN_INTERRUPTED, "interrupted", engine.call("forever"));
    OK(engine.call("divide", {fajin_int(4)}));
    EXPECT(engine.results[0].as.integer == 3);
}

int main() {
    program_errors_have_a_class_and_a_position();
    null_and_stale_handles_are_refused();
    null_pointers_are_refused();
    senseless_values_are_refused();
    senseless_buffers_are_refused();
    options_are_checked_and_can_grow();
    an_engine_at_work_refuses_its_callbacks_and_other_threads();
    a_callback_can_fail();
    a_runaway_is_stopped_and_the_engine_stays_usable();
}
