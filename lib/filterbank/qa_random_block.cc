// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/qa_random_support.h"

#include <gr-gpudsp/filterbank_sink.h>

#include <fstream>

namespace gr::gpudsp::filterbank {
namespace {

qa::random_block random_block(qa::random_choices& draw, const qa::random_place& at)
{
    if (at.first.is_complex || draw.one_in(2)) {
        return {};
    }
    const auto file = std::make_shared<qa::temporary_file>(qa::bytes(1));
    filterbank_sink::options given;
    given.path = file->path();
    given.channels = at.first.length();
    given.spacing = given.interval = 1;
    given.ifs = at.second.length() == given.channels ? draw.between(1, 2) : 1;
    given.descending = draw.one_in(2);
    qa::random_block drawn{ filterbank_sink::make(given) };
    drawn.take_results = [file, taken = std::make_shared<std::size_t>()] {
        std::ostringstream contents;
        contents << std::ifstream(file->path(), std::ios::binary).rdbuf();
        const std::string all = contents.str();
        const std::string last_word = "HEADER_END";
        const std::size_t first = std::max(std::exchange(*taken, all.size()),
                                           all.find(last_word) + last_word.size());
        return qa::bytes_of(all.substr(first));
    };
    return drawn;
}

const qa::random_kind kind("filterbank_sink", random_block);

} // namespace
} // namespace gr::gpudsp::filterbank
