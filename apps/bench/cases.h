// SPDX-License-Identifier: GPL-3.0-or-later
// A file adds its cases and sweeps to the program by defining one of these objects.
#pragma once

#include "card.h"
#include "report.h"

#include <boost/program_options.hpp>

namespace gr::gpudsp::bench {

namespace flags = boost::program_options;

using case_runner = std::function<void(card& device, report& results)>;

/// Cases that run when no sweep is named. Those that need a GPU are left out without one.
struct cases {
    explicit cases(case_runner run) { all().push_back(std::move(run)); }

    static std::vector<case_runner>& all()
    {
        static std::vector<case_runner> known;
        return known;
    }
};

/// What `gpudsp-bench NAME` runs.
struct sweep {
    std::string summary;
    case_runner run;
    /// Declares the flags that only this sweep takes.
    std::function<void(flags::options_description&)> add_flags;

    sweep(const std::string& name,
          std::string what,
          case_runner runner,
          decltype(add_flags) own_flags = nullptr)
        : summary(std::move(what)),
          run(std::move(runner)),
          add_flags(std::move(own_flags))
    {
        all()[name] = this;
    }

    static std::map<std::string, const sweep*>& all()
    {
        static std::map<std::string, const sweep*> known;
        return known;
    }
};

} // namespace gr::gpudsp::bench
