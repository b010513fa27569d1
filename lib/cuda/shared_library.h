// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace gr::gpudsp::cuda {

/// A library that is loaded when it is needed, so that the module loads without it. It
/// stays loaded.
class shared_library
{
public:
    explicit shared_library(const std::string& name)
        : d_name(name), d_handle(dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL))
    {}

    bool is_loaded() const { return d_handle != nullptr; }

    /// Converts to a pointer to any function.
    struct function {
        void* address;

        template <typename Type>
        operator Type*() const
        {
            return reinterpret_cast<Type*>(address);
        }
    };

    function find(const char* symbol) const
    {
        void* address = is_loaded() ? dlsym(d_handle, symbol) : nullptr;
        if (address == nullptr) {
            throw std::runtime_error(d_name + " has no " + symbol);
        }
        return { address };
    }

private:
    std::string d_name;
    void* d_handle;
};

} // namespace gr::gpudsp::cuda
