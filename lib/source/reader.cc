// SPDX-License-Identifier: GPL-3.0-or-later
#include "source/reader.h"

#include "common/samples.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <system_error>

namespace gr::gpudsp::source {
namespace {

constexpr std::size_t piece_bytes =
    512 * kibibyte; // far longer to copy than to hand over
constexpr unsigned most_threads = 12;
constexpr int pipe_wait_ms = 100; // the longest that a silent pipe delays a stop

template <typename Result>
Result checked(Result result, const std::string& name)
{
    if (result < 0 && errno != EINTR && errno != EAGAIN) {
        throw std::system_error(errno, std::generic_category(), name);
    }
    return result;
}

} // namespace

reader::reader(const std::string& path, const frame_format& format)
    : d_name(path == "-" ? "standard input" : path), d_format(format)
{
    // Without O_NONBLOCK, opening a named pipe would wait for its writer.
    const int file = path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                 : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    d_file.reset(new int(checked(file, d_name)), [](const int* done) {
        close(*done);
        delete done;
    });
    struct stat status {
    };
    checked(fstat(file, &status), d_name);
    if (S_ISDIR(status.st_mode)) {
        throw std::system_error(EISDIR, std::generic_category(), d_name);
    }
    if (path != "-" && S_ISREG(status.st_mode)) {
        d_file_bytes = status.st_size;
        d_pool.emplace(std::min(std::thread::hardware_concurrency(), most_threads));
    } else {
        d_frames.resize(round_up(2 * piece_bytes, format.bytes()));
    }
}

void reader::read_at(std::int64_t offset,
                     std::int64_t position,
                     std::size_t count,
                     std::byte* out)
{
    const std::size_t frame = d_format.bytes();
    const std::size_t item = sample_bytes(d_format.output_type());
    const std::size_t step = divide_up(piece_bytes, frame);
    d_pool->run(divide_up(count, step), [&](std::size_t piece) {
        const std::size_t first = piece * step;
        const std::size_t frames = std::min(step, count - first);
        const std::int64_t from = offset + std::int64_t(first * frame);
        if (d_format.is_output()) {
            read_exactly(from, frames * frame, out + first * item);
        } else {
            thread_local std::vector<std::byte> stored;
            stored.resize(step * frame);
            read_exactly(from, frames * frame, stored.data());
            d_format.to_output(stored.data(), frames, out + first * item);
        }
        d_format.turn_upright(out + first * item, frames, position + std::int64_t(first));
    });
}

void reader::read_exactly(std::int64_t offset, std::size_t bytes, std::byte* to) const
{
    for (std::size_t done = 0; done < bytes;) {
        const ssize_t got = checked(
            pread(*d_file, to + done, bytes - done, offset + off_t(done)), d_name);
        if (got == 0) {
            throw std::runtime_error(d_name + " became shorter while it was being read");
        }
        done += std::max<ssize_t>(got, 0);
    }
}

void reader::put_back(const std::byte* items, std::size_t count)
{
    d_put_back.insert(
        d_put_back.begin(), items, items + count * sample_bytes(d_format.output_type()));
}

std::optional<std::size_t>
reader::read_arrived(std::int64_t position, std::size_t count, std::byte* out)
{
    if (!d_put_back.empty()) {
        const std::size_t item = sample_bytes(d_format.output_type());
        count = std::min(count, d_put_back.size() / item);
        const auto end = d_put_back.begin() + std::ptrdiff_t(count * item);
        std::copy(d_put_back.begin(), end, out);
        d_put_back.erase(d_put_back.begin(), end);
        return count;
    }
    const std::size_t frame = d_format.bytes();
    const std::size_t room = std::min(count * frame, d_frames.size());
    std::size_t filled = d_stray;
    pollfd watched{ *d_file, POLLIN, 0 };
    for (int wait = pipe_wait_ms;
         filled < room && checked(poll(&watched, 1, wait), d_name) > 0;
         wait = 0) {
        const ssize_t got =
            checked(read(*d_file, &d_frames[filled], room - filled), d_name);
        if (got == 0 && filled == d_stray) {
            return std::nullopt;
        }
        if (got <= 0) {
            break;
        }
        filled += got;
    }
    const std::size_t whole = filled / frame;
    if (d_format.is_output()) {
        std::memcpy(out, d_frames.data(), whole * frame);
    } else {
        d_format.to_output(d_frames.data(), whole, out);
    }
    d_format.turn_upright(out, whole, position);
    d_stray = filled % frame;
    std::memmove(d_frames.data(), d_frames.data() + whole * frame, d_stray);
    return whole;
}

} // namespace gr::gpudsp::source
