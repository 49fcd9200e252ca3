// What the tests share. A failed expectation is reported and ends the process.

#pragma once

#include <fajin.h>

#include <cstdlib>
#include <cstring>
#include <iostream>
#include <string>
#include <vector>

[[noreturn]] inline void fail(const char *file, int line, const std::string &why) {
    std::cerr << file << ':' << line << ": " << why << '\n';
    std::exit(1);
}

inline void expect_status(const char *file, int line, FajinStatus found, FajinStatus wanted, const char *words) {
    const FajinError *error = fajin_last_error();
    if (found != wanted || (found != FAJIN_OK && (error->status != found || !std::strstr(error->message, words)))) {
        fail(file, line, "found status " + std::to_string(found) + "; the last error is " + error->report);
    }
}

#define EXPECT(...) ((__VA_ARGS__) ? void() : fail(__FILE__, __LINE__, "expected " #__VA_ARGS__))
#define OK(...) expect_status(__FILE__, __LINE__, __VA_ARGS__, FAJIN_OK, "")
// The call must fail with that status, and a message that has those words.
#define REFUSED(status, words, ...) expect_status(__FILE__, __LINE__, __VA_ARGS__, status, words)

inline FajinOptions default_options() {
    FajinOptions options{};
    options.size = sizeof options;
    return options;
}

struct Engine {
    explicit Engine(const char *body = "", const FajinOptions &options = default_options()) {
        OK(fajin_create_engine(&options, &handle));
        OK(load(body));
    }
    ~Engine() { fajin_destroy_engine(handle); }
    Engine(const Engine &) = delete;

    operator FajinEngine() const { return handle; }

    FajinStatus load(const std::string &body) {
        return fajin_load(handle, "game.py", ("import taichi as ti\n" + body).c_str());
    }

    FajinKernel kernel(const char *name) {
        FajinKernel kernel;
        OK(fajin_find_kernel(handle, name, &kernel));
        return kernel;
    }

    FajinField field(const char *name) {
        FajinField field;
        OK(fajin_find_field(handle, name, &field));
        return field;
    }

    FajinStatus call(const char *name, std::vector<FajinValue> arguments = {}) {
        return fajin_call(handle, kernel(name), arguments.data(), arguments.size(), results, 8, &result_count);
    }

    FajinEngine handle;
    FajinValue results[8];
    size_t result_count;
};
