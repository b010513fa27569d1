// SPDX-License-Identifier: GPL-3.0-or-later
#include "common/disk_cache.h"
#include "common/qa_support.h"

#include <fstream>
#include <future>

namespace gr::gpudsp {
namespace {

std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder)
{
    return { std::filesystem::directory_iterator(folder), {} };
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(cache_files, qa::temporary_folder)

BOOST_AUTO_TEST_CASE(any_bytes_come_back_under_their_own_key)
{
    const std::string value("two\nlines\0and more\r\n", 20);
    disk_cache(path / "new" / "folder").keep("a key", value);
    BOOST_TEST(disk_cache(path / "new" / "folder").find("a key").value() == value);
    BOOST_TEST(!disk_cache(path / "new" / "folder").find("another"));
}

BOOST_AUTO_TEST_CASE(a_damaged_file_is_missing_until_it_is_kept_again)
{
    const disk_cache kept(path);
    const std::string value(60, 'v');
    kept.keep("key", value);
    const std::filesystem::path file = files_in(path).at(0);
    for (std::size_t at = 0; at < std::filesystem::file_size(file); ++at) {
        std::fstream(file).seekp(std::streamoff(at)).put('#');
        BOOST_TEST(!kept.find("key"));
        kept.keep("key", value);
        std::filesystem::resize_file(file, at);
        BOOST_TEST(!kept.find("key"));
        kept.keep("key", value);
        BOOST_TEST(kept.find("key").value() == value);
    }
    std::filesystem::remove(file);
    std::filesystem::create_directories(file / "in the way");
    kept.keep("key", value);
    BOOST_TEST(!kept.find("key"));
    BOOST_TEST(files_in(path).size() == 1);
}

BOOST_AUTO_TEST_CASE(a_folder_that_cannot_be_made_keeps_nothing)
{
    std::ofstream(path / "file") << "not a folder";
    for (const std::filesystem::path& folder : { path / "file" / "kernels", {} }) {
        disk_cache(folder).keep("key", "value");
        BOOST_TEST(!disk_cache(folder).find("key"));
    }
}

BOOST_AUTO_TEST_CASE(writers_at_once_never_show_part_of_a_value)
{
    constexpr std::size_t length = 100'000;
    const auto write_and_read = [this](char filling) {
        int whole = 0;
        for (int round = 0; round < 50; ++round) {
            disk_cache(path).keep("key", std::string(length, filling));
            const auto found = disk_cache(path).find("key");
            whole += int(found && *found == std::string(length, found->at(0)));
        }
        return whole;
    };
    auto other = std::async(std::launch::async, write_and_read, 'a');
    BOOST_TEST(write_and_read('b') == 50);
    BOOST_TEST(other.get() == 50);
    BOOST_TEST(files_in(path).size() == 1);
}

BOOST_AUTO_TEST_CASE(what_was_used_longest_ago_makes_room)
{
    const disk_cache kept(path, 2500);
    const std::string value(1000, 'v');
    kept.keep("used", value);
    kept.keep("unused", value);
    for (const auto& file : files_in(path)) {
        last_write_time(file, last_write_time(file) - std::chrono::hours(1));
    }
    BOOST_TEST(kept.find("used").has_value());
    kept.keep("new", value);
    BOOST_TEST(kept.find("used").has_value());
    BOOST_TEST(kept.find("new").has_value());
    BOOST_TEST(!kept.find("unused"));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace gr::gpudsp
