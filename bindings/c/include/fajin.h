// fajin runs Taichi programs with no CPython and no LLVM.
//
// Make an engine, load a file of kernels, look a kernel up once, and call it on your own memory in every frame.
//
// Handles are numbers that are never used twice. One that is zero, stale or another engine's is an error, not a crash.
// An engine does one thing at a time, on any thread. While it is at work, only `fajin_interrupt` reaches it.
// Pointers must be valid, or NULL. fajin keeps none of yours after it returns, except callbacks and their `user_data`.
// Strings are UTF-8, and end with a zero. A callback must return: it may neither throw nor `longjmp`.
//
// Later releases add functions, enumerators and members at the end of a struct, and change nothing that is here.

#ifndef FAJIN_H
#define FAJIN_H

// Made by cbindgen. To change it, edit the crate and run `bindings/c/header --write`.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// How a function ended. After any but `FAJIN_OK`, `fajin_last_error` says more.
typedef enum FajinStatus {
    FAJIN_OK = 0,
    // The program raised an exception, or the engine refused a request.
    FAJIN_ERROR,
    // The deadline has passed.
    FAJIN_TIMEOUT,
    // `fajin_interrupt` stopped it.
    FAJIN_INTERRUPTED,
    // An argument makes no sense, such as a NULL pointer or an unknown enumerator.
    FAJIN_BAD_ARGUMENT,
    // A handle is zero, stale or another engine's.
    FAJIN_BAD_HANDLE,
    // The engine is at work: this call came from one of its callbacks, or from a second thread.
    FAJIN_BUSY,
    // A fault in fajin. The engine that met it can only be destroyed.
    FAJIN_INTERNAL_ERROR,
} FajinStatus;

// How kernels run. A kernel gives the same results on every tier.
typedef enum FajinTier {
    // Starts in the interpreter, and moves hot loops to native code where the CPU and the system allow it.
    FAJIN_TIER_AUTO = 0,
    // Never makes native code.
    FAJIN_TIER_INTERPRETER,
    // Compiles everything before running it. Where that is impossible, a launch is an error.
    FAJIN_TIER_JIT,
} FajinTier;

// The instruction set of native code. If one is named that the CPU lacks, every program fails before it starts.
typedef enum FajinIsa {
    FAJIN_ISA_AUTO = 0,
    FAJIN_ISA_AVX2,
    FAJIN_ISA_AVX512,
    FAJIN_ISA_NEON,
} FajinIsa;

typedef enum FajinStream {
    // What the program and its kernels print.
    FAJIN_STREAM_OUTPUT = 0,
    // fajin's warnings, and what the program writes to `sys.stderr`.
    FAJIN_STREAM_ERROR,
} FajinStream;

// Any but the first is raised in the program, as the matching `OSError`.
typedef enum FajinFileResult {
    FAJIN_FILE_DONE = 0,
    // `import` then tries the next folder.
    FAJIN_FILE_NOT_FOUND,
    FAJIN_FILE_DENIED,
    FAJIN_FILE_EXISTS,
    FAJIN_FILE_FAILED,
} FajinFileResult;

// What the program wants of a path. Refuse any that you do not know.
typedef enum FajinFileAction {
    // Give the file to `fajin_reply_bytes`, whole or in pieces.
    FAJIN_FILE_READ = 0,
    // Make or empty the file, and write the bytes.
    FAJIN_FILE_WRITE,
    // Add the bytes to the file's end.
    FAJIN_FILE_APPEND,
    // As `FAJIN_FILE_WRITE`, but a failure should leave the old file as it was. `np.save` uses it.
    FAJIN_FILE_REPLACE,
    FAJIN_FILE_REMOVE,
    // Make one folder, inside one that exists.
    FAJIN_FILE_CREATE_DIR,
    // Give each name in the folder to `fajin_reply_bytes`, one call for each.
    FAJIN_FILE_READ_DIR,
    // Give the folder at which relative paths start to `fajin_reply_bytes`. The path is empty.
    FAJIN_FILE_CURRENT_DIR,
} FajinFileAction;

// Which member of a value's `as` is in use.
typedef enum FajinKind {
    // Python's `None`, with no member.
    FAJIN_NONE = 0,
    FAJIN_BOOL,
    FAJIN_INT,
    // fajin gives it only for an integer that is too large for `FAJIN_INT`.
    FAJIN_UINT,
    FAJIN_FLOAT,
    FAJIN_TEXT,
    // A program gets it as a tuple, and can give a tuple, a list or a vector.
    FAJIN_LIST,
    // Only as an argument: an array, a vector or a matrix, or the numbers of a struct's members in order.
    FAJIN_BUFFER,
    // Only as an argument.
    FAJIN_FIELD,
    // Only as an argument: an array of structs, or one struct.
    FAJIN_STRUCTS,
} FajinKind;

// The type of one number.
typedef enum FajinScalar {
    // A byte that is zero or not.
    FAJIN_U1 = 0,
    FAJIN_I8,
    FAJIN_I16,
    FAJIN_I32,
    FAJIN_I64,
    FAJIN_U8,
    FAJIN_U16,
    FAJIN_U32,
    FAJIN_U64,
    FAJIN_F16,
    FAJIN_F32,
    FAJIN_F64,
} FajinScalar;

typedef enum FajinTypeKind {
    FAJIN_TYPE_SCALAR = 0,
    // A vector or a matrix. Its numbers go row by row.
    FAJIN_TYPE_MATRIX,
    FAJIN_TYPE_STRUCT,
    // A `ti.types.ndarray` parameter, which takes a buffer or a dense field.
    FAJIN_TYPE_ARRAY,
    // A `ti.template()` parameter, which takes anything. The kernel is compiled for each value.
    FAJIN_TYPE_TEMPLATE,
} FajinTypeKind;

// What a reload may throw away.
typedef enum FajinDiscard {
    // It is refused if any data cannot be kept.
    FAJIN_DISCARD_NOTHING = 0,
    // Data that cannot be kept is as the new module scope left it. The rest is kept.
    FAJIN_DISCARD_WHAT_CANNOT_BE_KEPT,
    // The new version starts afresh, and may be another program. It need only serve a declared interface.
    FAJIN_DISCARD_EVERYTHING,
} FajinDiscard;

typedef enum FajinSubject {
    FAJIN_SUBJECT_KERNEL = 0,
    // A field or an ndarray, or a member of its structs.
    FAJIN_SUBJECT_FIELD,
    // Any other value that the program has changed while it ran. It is listed only if it is not kept.
    FAJIN_SUBJECT_VARIABLE,
} FajinSubject;

typedef enum FajinOutcome {
    FAJIN_KEPT = 0,
    FAJIN_ADDED,
    // Only the old version had it, and it had no data.
    FAJIN_REMOVED,
    // A kernel has other code, a field has its data in another type or layout, or the text gives a variable a new value.
    FAJIN_CHANGED,
    // It has other indices, and the old data at those that both have.
    FAJIN_RESIZED,
    // Its data is gone.
    FAJIN_DISCARDED,
} FajinOutcome;

// What went wrong. No string in it is NULL.
typedef struct FajinError {
    enum FajinStatus status;
    // The exception's class, such as "TaichiTypeError".
    const char *class_name;
    // What is wrong, with no position.
    const char *message;
    // Empty if no line of the program is at fault.
    const char *file;
    // Counted from one, or zero if there is no file.
    size_t line;
    // All of that for a person to read, with the source and the calls that led there.
    const char *report;
    // Whether the program ended with `exit()` and gave no message.
    bool has_exit_status;
    int64_t exit_status;
} FajinError;

// Takes text, which need not be a whole line. A `size` of zero asks you to flush. `false` raises an `OSError`.
typedef bool (*FajinPrintFn)(void *user_data, enum FajinStream stream, const char *text, size_t size);

// Where a callback puts its answer. It is stale once that callback has returned.
typedef struct FajinReply {
    uint64_t id;
} FajinReply;

// Does all that the program does with files. The path is the program's own: check it before you use it.
typedef enum FajinFileResult (*FajinFileFn)(void *user_data,
                                            enum FajinFileAction action,
                                            const char *path,
                                            const void *bytes,
                                            size_t size,
                                            struct FajinReply reply);

// Gives a setting such as `TI_DEBUG`, or NULL, as `getenv` does. The string is copied as soon as you return.
typedef const char *(*FajinEnvironmentFn)(void *user_data, const char *name);

// Work for your threads, to be given to `fajin_run_job`.
typedef struct FajinJob {
    uint64_t id;
} FajinJob;

// Has up to `count` threads run the job at once. They share one loop, and the first to start can finish it alone.
//
// So it is best to hand out `count - 1` runs, make one yourself, and return. fajin waits for those that have started.
typedef void (*FajinShareJobFn)(void *user_data, struct FajinJob job, size_t count);

// Has the job run once in the background, and returns at once. It compiles a hot loop, in a millisecond or so.
typedef void (*FajinSpawnJobFn)(void *user_data, struct FajinJob job);

// The settings of an engine. Fill it with zeros, which are the defaults, and then set `size` and what you need.
//
// Callbacks can come on any of the engine's threads. Except for the two of the job system, they come one at a time.
typedef struct FajinOptions {
    // `sizeof(FajinOptions)`, by which a later library knows what members you have.
    size_t size;
    enum FajinTier tier;
    enum FajinIsa isa;
    // The threads that share a loop, the calling thread among them. Zero is one for each CPU, or what `ti.init` asks.
    size_t threads;
    // The most bytes that the program may take: its fields, its values and its compilation. Zero is no limit.
    uint64_t max_memory;
    // Whether every program gives the same bits on every run and machine, at some cost in speed.
    bool deterministic;
    // What follows the program's name in `sys.argv`.
    const char *const *arguments;
    size_t argument_count;
    // Where `import` looks for modules after the program's own folder.
    const char *const *import_paths;
    size_t import_path_count;
    // The first argument of each callback below.
    void *user_data;
    // With none, text goes straight to the process's standard streams.
    FajinPrintFn print;
    // With none, the program has no files.
    FajinFileFn access_file;
    // With none, the program has no environment variables.
    FajinEnvironmentFn read_environment;
    // Your job system, in place of the engine's threads. Give both functions, and set `threads` to its count.
    FajinShareJobFn share_job;
    FajinSpawnJobFn spawn_job;
} FajinOptions;

// One program, with its kernels and fields. Engines share nothing.
typedef struct FajinEngine {
    uint64_t id;
} FajinEngine;

typedef struct FajinList {
    const struct FajinValue *items;
    size_t count;
} FajinList;

// An array, which is lent to one call and never copied. The axes of an element come last: n `vec3` have shape (n, 3).
//
// Nothing else may write it during that call, nor read it unless it is read-only. Buffers of one call may overlap.
typedef struct FajinBuffer {
    // The number whose indices are all zero, aligned to its size.
    void *data;
    enum FajinScalar scalar;
    size_t rank;
    // The extent of each axis.
    const size_t *shape;
    // In bytes, for each axis. They may be negative. NULL is a packed array with the last index fastest.
    const ptrdiff_t *strides;
    // A kernel that would write it is then an error.
    bool read_only;
} FajinBuffer;

// A field, an ndarray or a NumPy array of one engine's program, by name. It stays valid across `fajin_load`.
typedef struct FajinField {
    uint64_t id;
} FajinField;

// How a struct is laid out. It serves every engine, and lasts as long as the process.
typedef struct FajinLayout {
    uint64_t id;
} FajinLayout;

// An array of structs, which is lent as a `FajinBuffer` is. With a rank of 0 it is one struct.
typedef struct FajinStructs {
    // The struct whose indices are all zero.
    void *data;
    struct FajinLayout layout;
    size_t rank;
    const size_t *shape;
    // In bytes, for each axis. NULL is a packed array with the last index fastest.
    const ptrdiff_t *strides;
    bool read_only;
} FajinStructs;

typedef union FajinPayload {
    bool boolean;
    int64_t integer;
    uint64_t unsigned_integer;
    double real;
    const char *text;
    struct FajinList list;
    const struct FajinBuffer *buffer;
    struct FajinField field;
    const struct FajinStructs *structs;
} FajinPayload;

// An argument, a result or a constant. It owns nothing. Zeros are `None`; `fajin_int` and its like make the rest.
typedef struct FajinValue {
    enum FajinKind kind;
    union FajinPayload as;
} FajinValue;

// A kernel or a function of one engine's program, by name. It stays valid across `fajin_load`.
typedef struct FajinKernel {
    uint64_t id;
} FajinKernel;

// A kernel with its code found, which any thread can call. It follows `fajin_load`, and lasts until `fajin_unbind`.
typedef struct FajinBoundCall {
    uint64_t id;
} FajinBoundCall;

// A box of active cells.
typedef struct FajinBlock {
    // Without the element's axes.
    size_t rank;
    // The index of its first element.
    const int32_t *origin;
    const size_t *shape;
    enum FajinScalar scalar;
    // Packed, with the last index fastest and each element's numbers together.
    const void *numbers;
    size_t number_count;
} FajinBlock;

// The block lasts until it returns. The engine is at work meanwhile.
typedef void (*FajinBlockFn)(void *user_data, const struct FajinBlock *block);

// A member that kernels may use. They find it by its name, and its type must be the one that they declare.
typedef struct FajinLayoutMember {
    const char *name;
    // As `offsetof` gives it.
    size_t offset;
    enum FajinScalar scalar;
    // 0 for a number, 1 for a vector, and 2 for a matrix that is stored row by row.
    size_t rank;
    const size_t *shape;
    // For a member that is a struct, in place of the three above. Otherwise it is zero.
    struct FajinLayout inner;
} FajinLayoutMember;

// A program's fields and ndarrays at one time, with its active cells, its lists' lengths and its random state.
//
// It belongs to no engine, and keeps its memory from one `fajin_save` to the next.
typedef struct FajinSnapshot {
    uint64_t id;
} FajinSnapshot;

// The bytes last until it returns.
typedef void (*FajinBytesFn)(void *user_data, const void *bytes, size_t size);

// A dense field's memory, which stays where it is until it is released, even if the field or the engine does not.
//
// It is no longer the field's once that is destroyed, or once a reload changes the other fields of its tree.
typedef struct FajinTensor {
    uint64_t id;
} FajinTensor;

// A type of the kernel language. Members that do not apply to its kind are zero.
typedef struct FajinType {
    enum FajinTypeKind kind;
    // For a person to read, as in "f32[3]" or "ndarray(f32[3], ndim=1)".
    const char *text;
    // Of a scalar or a matrix.
    enum FajinScalar scalar;
    // Of a matrix, or of an array without its element's axes. -1 if an array may have any.
    int32_t rank;
    // Of a matrix.
    const size_t *shape;
    // Of an array. NULL if the kernel leaves any part of it open.
    const struct FajinType *element;
    // Of a struct.
    const struct FajinMember *members;
    size_t member_count;
} FajinType;

// A parameter, a result or a struct's member. A result's name is empty.
typedef struct FajinMember {
    const char *name;
    const struct FajinType *type;
} FajinMember;

typedef struct FajinKernelInfo {
    // As `fajin_find_kernel` takes it.
    const char *name;
    // Without a method's `self`.
    const struct FajinMember *parameters;
    size_t parameter_count;
    // One for each member if it returns a tuple.
    const struct FajinMember *results;
    size_t result_count;
} FajinKernelInfo;

// The description lasts until it returns. It may use the engine.
typedef void (*FajinKernelInfoFn)(void *user_data, const struct FajinKernelInfo *info);

typedef struct FajinFieldInfo {
    // As `fajin_find_field` takes it.
    const char *name;
    const struct FajinType *element;
    // Without the element's axes.
    size_t rank;
    const size_t *shape;
    // The first element's index.
    const int32_t *offset;
    // Whether cells can be inactive.
    bool is_sparse;
} FajinFieldInfo;

// The description lasts until it returns. It may use the engine.
typedef void (*FajinFieldInfoFn)(void *user_data, const struct FajinFieldInfo *info);

// One line of a reload's report.
typedef struct FajinChange {
    enum FajinSubject subject;
    enum FajinOutcome outcome;
    const char *name;
    // How or why, for a person to read. It may be empty.
    const char *detail;
} FajinChange;

// The description lasts until it returns. It may use the engine.
typedef void (*FajinChangeFn)(void *user_data, const struct FajinChange *change);

// An error or a warning that a check has found. No string in it is NULL.
typedef struct FajinFinding {
    // False for a warning, and for an error that may not happen.
    bool is_error;
    // The exception's class, such as "TaichiNameError", or "Warning".
    const char *class_name;
    const char *message;
    // Empty if no line of the program is at fault.
    const char *file;
    // These two count from one, or are zero if there is no file. A column counts characters.
    size_t line;
    size_t column;
    // All of that for a person to read, with the source.
    const char *report;
} FajinFinding;

// The description lasts until it returns. It may use the engine.
typedef void (*FajinFindingFn)(void *user_data, const struct FajinFinding *finding);

// A function for the program to call. Its arguments last until it returns.
typedef void (*FajinHostFn)(void *user_data, const struct FajinValue *arguments, size_t count, struct FajinReply reply);

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The latest failure on this thread, which lasts until its next one. Never NULL: before any, its status is `FAJIN_OK`.
const struct FajinError *fajin_last_error(void);

// The library's version, such as "0.1.0".
const char *fajin_version(void);

// For a process with a garbage collector that scans stacks, such as Mono's or Boehm's. From now on, a recursion that
// outgrows its thread's stack goes on in a new thread, and not on a stack of fajin's own.
void fajin_never_switch_stacks(void);

// Makes an engine with no program. `options` may be NULL. It starts no thread until a kernel needs one.
enum FajinStatus fajin_create_engine(const struct FajinOptions *options, struct FajinEngine *engine);

// Ends the engine's threads, and frees its code and all memory that no tensor holds. No callback is called after it.
enum FajinStatus fajin_destroy_engine(struct FajinEngine engine);

// Loads a file of kernels, or a new version of it, by running its module scope.
//
// `path` names it in messages, and its modules are looked for beside it. A new version keeps all the program's data,
// and handles stay valid. It is refused, and the old one carries on, if it has a new error, if it no longer serves a
// kernel or a field that the host has found, or if data would be lost. `fajin_reload` can allow that.
enum FajinStatus fajin_load(struct FajinEngine engine, const char *path, const char *source);

// Runs a whole program to its end, as `__main__`. Its kernels and fields can then be looked up.
//
// If `source` is NULL, the program is read through `FajinOptions.access_file`.
enum FajinStatus fajin_run(struct FajinEngine engine, const char *path, const char *source);

// Starts the numbers of `ti.random` again. Each kernel has a stream of its own, which a reload leaves where it is.
enum FajinStatus fajin_seed_random(struct FajinEngine engine, uint64_t seed);

// Once so many seconds have passed, and until another deadline is set, whatever runs fails with `FAJIN_TIMEOUT`.
//
// `INFINITY` is no deadline. The first deadline starts a thread, which sleeps until it is due.
enum FajinStatus fajin_set_deadline(struct FajinEngine engine, double seconds);

// Makes the call that is running, or else the next one, fail with `FAJIN_INTERRUPTED`. The engine stays usable.
//
// Any thread or callback may call it at any time, but a signal handler may not.
enum FajinStatus fajin_interrupt(struct FajinEngine engine);

struct FajinValue fajin_bool(bool boolean);

struct FajinValue fajin_int(int64_t integer);

struct FajinValue fajin_uint(uint64_t unsigned_integer);

struct FajinValue fajin_float(double real);

struct FajinValue fajin_text(const char *text);

struct FajinValue fajin_list(const struct FajinValue *items, size_t count);

struct FajinValue fajin_buffer(const struct FajinBuffer *buffer);

struct FajinValue fajin_field(struct FajinField field);

struct FajinValue fajin_structs(const struct FajinStructs *structs);

// Looks up a kernel or a plain function by a name such as "step", "cloth.step", "levels[0].step" or "loss.grad".
enum FajinStatus fajin_find_kernel(struct FajinEngine engine, const char *name, struct FajinKernel *kernel);

// Runs a kernel or a function to its end.
//
// Its results are the numbers of all the vectors, matrices, structs and tuples that it returns, in order. The first
// `capacity` of them go to `results`, and their text lasts until the engine's next `fajin_call`. `result_count` gets
// the count of all. If it is NULL and `results` is not, any count but `capacity` is an error, though the kernel ran.
enum FajinStatus fajin_call(struct FajinEngine engine,
                            struct FajinKernel kernel,
                            const struct FajinValue *arguments,
                            size_t argument_count,
                            struct FajinValue *results,
                            size_t capacity,
                            size_t *result_count);

// Makes a kernel ready without running it, as a loading screen would: compiles it and starts the threads.
//
// A call with the same kinds of numbers, buffers and fields then allocates nothing, unless it prints, meets an error,
// activates sparse cells or grows a gradient's tape.
enum FajinStatus fajin_warm_up(struct FajinEngine engine,
                               struct FajinKernel kernel,
                               const struct FajinValue *arguments,
                               size_t argument_count);

// Warms a kernel up, and gives a call of it for arguments of the same kinds. Numbers and the lengths of buffers may
// then be any, but fields and template arguments must be these, and buffers may overlap only if these do.
enum FajinStatus fajin_bind(struct FajinEngine engine,
                            struct FajinKernel kernel,
                            const struct FajinValue *arguments,
                            size_t argument_count,
                            struct FajinBoundCall *call);

// As `fajin_call`, from any thread. Calls that only read a tree run together, and beside those that write other trees.
// One that conflicts with another waits for it, and the engine's own functions wait for all and are waited for.
enum FajinStatus fajin_call_bound(struct FajinBoundCall call,
                                  const struct FajinValue *arguments,
                                  size_t argument_count,
                                  struct FajinValue *results,
                                  size_t capacity,
                                  size_t *result_count);

// Calls that are running end as they would have.
enum FajinStatus fajin_unbind(struct FajinBoundCall call);

// Looks up a field or an array by a name such as "x", "x.grad", "cloth.x", "levels[0]" or "particles.mass".
enum FajinStatus fajin_find_field(struct FajinEngine engine, const char *name, struct FajinField *field);

// Copies a field of any layout into a buffer, and casts its numbers. An inactive cell gives zero.
//
// The buffer has the field's shape and then its element's, or is packed and has fewer axes.
enum FajinStatus fajin_copy_from_field(struct FajinEngine engine,
                                       struct FajinField field,
                                       const struct FajinBuffer *target);

// The reverse of `fajin_copy_from_field`. In a sparse field, all but zeros activate their cells.
enum FajinStatus fajin_copy_to_field(struct FajinEngine engine,
                                     struct FajinField field,
                                     const struct FajinBuffer *source);

// Visits the active part of a field, in boxes: each is what lies under one cell of its innermost sparse node, or a
// stretch of a list. A dense field is one box.
enum FajinStatus fajin_for_each_block(struct FajinEngine engine,
                                      struct FajinField field,
                                      FajinBlockFn visit,
                                      void *user_data);

// Activates one block and sets its cells. The arguments are as the members of a `FajinBlock`.
//
// Of a list, a block may be cut short. The list grows to the block's end, and never shrinks.
enum FajinStatus fajin_write_block(struct FajinEngine engine,
                                   struct FajinField field,
                                   size_t rank,
                                   const int32_t *origin,
                                   enum FajinScalar scalar,
                                   const void *numbers,
                                   size_t number_count);

// Frees the tree that holds a field, with all its other fields. Any later use of those is an error.
enum FajinStatus fajin_destroy_field(struct FajinEngine engine, struct FajinField field);

// Describes a struct of `size` bytes. Kernels never touch what is left out. Equal descriptions give one handle.
enum FajinStatus fajin_define_layout(size_t size,
                                     const struct FajinLayoutMember *members,
                                     size_t member_count,
                                     struct FajinLayout *layout);

// As `fajin_copy_from_field`, for a field of structs. Each member of the target is copied from the one of its name.
enum FajinStatus fajin_copy_structs_from_field(struct FajinEngine engine,
                                               struct FajinField field,
                                               const struct FajinStructs *target);

// The reverse of `fajin_copy_structs_from_field`.
enum FajinStatus fajin_copy_structs_to_field(struct FajinEngine engine,
                                             struct FajinField field,
                                             const struct FajinStructs *source);

// Makes a snapshot that holds nothing yet.
enum FajinStatus fajin_create_snapshot(struct FajinSnapshot *snapshot);

// Frees its memory.
enum FajinStatus fajin_destroy_snapshot(struct FajinSnapshot snapshot);

// Saves the whole state. It allocates nothing if the snapshot has held as much before.
enum FajinStatus fajin_save(struct FajinEngine engine, struct FajinSnapshot snapshot);

// Saves the trees that hold these fields, with all their other fields, and the random state.
enum FajinStatus fajin_save_trees(struct FajinEngine engine,
                                  const struct FajinField *fields,
                                  size_t count,
                                  struct FajinSnapshot snapshot);

// Puts back all that a snapshot holds, by name, whatever the layouts now are. Other fields stay as they are.
//
// It is an error, which changes nothing, if the program has no place for a saved value. But of a snapshot that this
// engine took before a reload, such values are dropped.
enum FajinStatus fajin_restore(struct FajinEngine engine, struct FajinSnapshot snapshot);

// As `fajin_restore`, but it drops what the program has no place for. `dropped`, which may be NULL, is called with a line
// of text for each such field. A zero follows the text, and is not counted.
enum FajinStatus fajin_restore_what_fits(struct FajinEngine engine,
                                         struct FajinSnapshot snapshot,
                                         FajinBytesFn dropped,
                                         void *user_data);

// A number that depends only on the names of the fields and ndarrays, their active cells and the values of those.
enum FajinStatus fajin_checksum(struct FajinEngine engine, uint64_t *checksum);

// As `fajin_checksum`, for the trees that hold these fields.
enum FajinStatus fajin_checksum_trees(struct FajinEngine engine,
                                      const struct FajinField *fields,
                                      size_t count,
                                      uint64_t *checksum);

// Writes a snapshot as an .npz file, through `FajinOptions.access_file`.
enum FajinStatus fajin_write_snapshot(struct FajinEngine engine, struct FajinSnapshot snapshot, const char *path);

// Reads and checks a file, through `FajinOptions.access_file`. Only the snapshot changes, and only if all is well.
enum FajinStatus fajin_read_snapshot(struct FajinEngine engine, const char *path, struct FajinSnapshot snapshot);

// Calls `take` once, with the bytes that `fajin_write_snapshot` would write.
enum FajinStatus fajin_snapshot_to_bytes(struct FajinEngine engine,
                                         struct FajinSnapshot snapshot,
                                         FajinBytesFn take,
                                         void *user_data);

// As `fajin_read_snapshot`, from the bytes of a file.
enum FajinStatus fajin_snapshot_from_bytes(struct FajinEngine engine,
                                           const void *bytes,
                                           size_t size,
                                           struct FajinSnapshot snapshot);

// Holds a field's memory. It is an error if strides cannot describe the field, as when it is sparse or blocked.
enum FajinStatus fajin_pin_field(struct FajinEngine engine, struct FajinField field, struct FajinTensor *tensor);

// Describes a tensor, always with strides. The pointers last until it is released.
//
// You may read and write its numbers while the engine is not at work, or lend them to a call.
enum FajinStatus fajin_tensor_buffer(struct FajinTensor tensor, struct FajinBuffer *buffer);

enum FajinStatus fajin_release_tensor(struct FajinTensor tensor);

// Visits the kernels that have a name, the methods of objects among them.
enum FajinStatus fajin_list_kernels(struct FajinEngine engine, FajinKernelInfoFn visit, void *user_data);

// Visits the fields and arrays that have a name and memory, with the members of structs and the gradients.
enum FajinStatus fajin_list_fields(struct FajinEngine engine, FajinFieldInfoFn visit, void *user_data);

// Visits one field, as it is now.
enum FajinStatus fajin_describe_field(struct FajinEngine engine,
                                      struct FajinField field,
                                      FajinFieldInfoFn visit,
                                      void *user_data);

// As `fajin_load`, with a choice of what may be thrown away, and a report.
//
// If it succeeds, it visits each kernel and field of either version, and then the warnings of the new one. Either
// callback may be NULL.
enum FajinStatus fajin_reload(struct FajinEngine engine,
                              const char *path,
                              const char *source,
                              enum FajinDiscard discard,
                              FajinChangeFn visit_change,
                              FajinFindingFn visit_finding,
                              void *user_data);

// Says what every version of the program must have, in place of any earlier declaration.
//
// `source` is a Taichi file of stubs: kernels and functions whose bodies do not matter, and fields and ndarrays whose
// extents do not. It fails, and declares nothing, if the program that is loaded does not serve it.
enum FajinStatus fajin_declare_interface(struct FajinEngine engine, const char *source);

// Lets a new version change or drop a kernel or a field that the host has found, until it is found again.
enum FajinStatus fajin_stop_using(struct FajinEngine engine, const char *name);

// Visits the errors and warnings of a file, and leaves the engine's own program as it is. It launches no kernel.
//
// It gives `FAJIN_OK` whatever it finds, unless the check is cut short.
enum FajinStatus fajin_check(struct FajinEngine engine,
                             const char *path,
                             const char *source,
                             FajinFindingFn visit,
                             void *user_data);

// Sets what a `FajinHostFn` returns, which is otherwise `None`.
enum FajinStatus fajin_reply_value(struct FajinReply reply, struct FajinValue value);

// Adds to what a `FajinFileFn` has read.
enum FajinStatus fajin_reply_bytes(struct FajinReply reply, const void *bytes, size_t size);

// Makes the callback fail: a `FajinHostFn` with a `RuntimeError`, and a `FajinFileFn` with an `OSError`.
enum FajinStatus fajin_reply_error(struct FajinReply reply, const char *message);

// Gives every module of the program a name, as Python's builtins do. Kernels are compiled again to see it.
enum FajinStatus fajin_define_constant(struct FajinEngine engine, const char *name, struct FajinValue value);

// Gives every module of the program a function. `user_data` must last until the engine is destroyed.
//
// A kernel can call it only with constants, and then once, as the kernel is compiled.
enum FajinStatus fajin_define_function(struct FajinEngine engine,
                                       const char *name,
                                       FajinHostFn function,
                                       void *user_data);

// Does a job on this thread. A shared job whose loop is over does nothing.
//
// You need not empty your queue before destroying an engine: its jobs then give `FAJIN_BAD_HANDLE`.
enum FajinStatus fajin_run_job(struct FajinJob job);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* FAJIN_H */
