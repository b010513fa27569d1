// SPDX-License-Identifier: GPL-3.0-or-later
// gpudsp-bench: each block's speed, beside a baseline that is timed in the same run.

#include "cases.h"
#include "python_sweeps.h"

#include <gr-gpudsp/info.h>

#include <fstream>
#include <iomanip>
#include <iostream>

namespace {

using namespace gr::gpudsp;
namespace options = boost::program_options;

void describe(const bench::card& device)
{
    std::cout << "gr-gpudsp " << version() << " on " << device.name();
    for (const gpu_info& gpu : gpus()) {
        if (device.name() == "cuda:" + std::to_string(gpu.index)) {
            std::cout << ", " << gpu.name;
        }
    }
    std::cout << std::endl;
}

struct request {
    std::string sweep;
    std::string device;
    std::string only;
    std::string json_path;
};

std::string usage()
{
    auto summaries = bench::python_sweeps();
    for (const auto& [name, sweep] : bench::sweep::all()) {
        summaries[name] = sweep->summary;
    }
    std::ostringstream text;
    text << "Usage: gpudsp-bench [OPTIONS]              every block's cases\n"
         << std::left;
    for (const auto& [name, summary] : summaries) {
        text << "       gpudsp-bench " << std::setw(23) << name + " [OPTIONS]" << summary
             << '\n';
    }
    text << "'gpudsp-bench SWEEP --help' shows all of a sweep's options.\n";
    return text.str();
}

/// Returns nothing if it has shown the help.
std::optional<request> parse(int argc, char** argv)
{
    request asked;
    options::options_description known(usage() + "\nOptions");
    // clang-format off
    known.add_options()
        ("help,h", "show this help")
        ("device", options::value(&asked.device)->default_value("auto"),
         "auto, cpu, cuda or cuda:N")
        ("only", options::value(&asked.only)->value_name("REGEX"),
         "run the cases whose names match")
        ("json", options::value(&asked.json_path)->value_name("FILE"),
         "also save the rows");
    // clang-format on
    std::map<std::string, std::string> owners; // the sweep that each flag is for
    for (const auto& [name, sweep] : bench::sweep::all()) {
        if (sweep->add_flags) {
            options::options_description own("For " + name);
            sweep->add_flags(own);
            known.add(own);
            for (const auto& flag : own.options()) {
                owners[flag->long_name()] = name;
            }
        }
    }
    options::options_description all;
    all.add(known).add_options()("sweep", options::value(&asked.sweep));
    options::positional_options_description positional;
    options::variables_map given;
    options::store(options::command_line_parser(argc, argv)
                       .options(all)
                       .positional(positional.add("sweep", 1))
                       .run(),
                   given);
    options::notify(given);
    if (given.count("help") > 0) {
        std::cout << known;
        return std::nullopt;
    }
    if (!asked.sweep.empty() && bench::sweep::all().count(asked.sweep) == 0) {
        throw std::runtime_error("there is no sweep '" + asked.sweep + "'; see --help");
    }
    for (const auto& [flag, owner] : owners) {
        if (given.count(flag) > 0 && asked.sweep != owner) {
            throw std::runtime_error("--" + flag + " is for 'gpudsp-bench " + owner +
                                     "'");
        }
    }
    return asked;
}

void run(const request& asked)
{
    const std::string& json_path = asked.json_path;
    // Found out now rather than after the run; appending keeps an earlier file whole.
    if (!json_path.empty() && !std::ofstream(json_path, std::ios::app)) {
        throw std::runtime_error("cannot write " + json_path);
    }

    bench::card device(asked.device);
    bench::report results(asked.only);
    describe(device);
    if (asked.sweep.empty()) {
        std::cout << (device.is_gpu() ? "" : "The GPU cases are left out.\n");
        for (const bench::case_runner& cases : bench::cases::all()) {
            cases(device, results);
        }
    } else {
        bench::sweep::all().at(asked.sweep)->run(device, results);
    }

    if (!results.ran_any()) {
        throw std::runtime_error("no case for this device matches '" + asked.only + "'");
    }
    if (!json_path.empty()) {
        std::ofstream json(json_path);
        results.write_json(json);
        if (!json.flush()) {
            throw std::runtime_error("cannot write " + json_path);
        }
    }
}

} // namespace

int main(int argc, char** argv)
{
    try {
        bench::hand_over_to_python(argc, argv);
        if (const auto asked = parse(argc, argv)) {
            run(*asked);
        }
        return 0;
    } catch (const std::exception& fault) {
        std::cerr << "gpudsp-bench: " << fault.what() << '\n';
        return 1;
    }
}
