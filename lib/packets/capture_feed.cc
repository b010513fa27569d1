// SPDX-License-Identifier: GPL-3.0-or-later
// Datagrams from a pcap or pcapng file.

#include "common/arguments.h"
#include "packets/feed.h"

#if GPUDSP_WITH_PCAP
#include "packets/frames.h"

#include <pcap/pcap.h>

#include <map>
#include <system_error>
#endif

namespace gr::gpudsp::packets {

#if GPUDSP_WITH_PCAP
namespace {

class capture_feed final : public feed
{
public:
    explicit capture_feed(std::string path) : d_path(std::move(path)) { open(); }

    std::optional<datagram> next(bool /*may_wait*/) override
    {
        constexpr int frames_in_a_call =
            4096; // so that other traffic cannot delay a stop
        for (int n = 0; n < frames_in_a_call && !d_has_ended; ++n) {
            pcap_pkthdr* header = nullptr;
            const std::uint8_t* bytes = nullptr;
            if (const int status = pcap_next_ex(d_file.get(), &header, &bytes);
                status != 1) {
                end(status);
            } else if (std::optional<datagram> found =
                           d_frames->parse({ bytes, header->caplen })) {
                found->arrival = std::uint32_t(header->ts.tv_sec) +
                                 1e-6 * std::uint32_t(header->ts.tv_usec);
                return found;
            }
        }
        return std::nullopt;
    }

    bool has_ended() const override { return d_has_ended; }
    void rewind() override { open(); }
    std::uint64_t incomplete() const override { return d_frames->incomplete(); }

    std::string warning(double /*byte_rate*/) const override
    {
        return d_is_cut_short
                   ? "the capture ends in the middle of a packet, which is left out"
                   : "";
    }

private:
    void open()
    {
        static const std::map<int, link_layer> links = {
            { DLT_EN10MB, link_layer::ethernet },
            { DLT_LINUX_SLL, link_layer::linux_cooked },
            { DLT_LINUX_SLL2, link_layer::linux_cooked_2 },
            { DLT_NULL, link_layer::loopback },
            { DLT_LOOP, link_layer::loopback },
            { DLT_RAW, link_layer::ip },
            { DLT_IPV4, link_layer::ip },
            { DLT_IPV6, link_layer::ip },
        };
        FILE* file = std::fopen(d_path.c_str(), "rbe");
        if (file == nullptr) {
            throw std::system_error(errno, std::generic_category(), d_path);
        }
        std::array<char, PCAP_ERRBUF_SIZE> fault{};
        d_file.reset(pcap_fopen_offline(file, fault.data()));
        if (!d_file) {
            std::fclose(file);
            refuse("address",
                   "'" + d_path + "'",
                   std::string("is neither udp://HOST:PORT nor a packet capture: ") +
                       fault.data());
        }
        const int link = pcap_datalink(d_file.get());
        if (links.count(link) == 0) {
            refuse("address",
                   "'" + d_path + "'",
                   "has the link type " + std::to_string(link) +
                       "; Ethernet, Linux cooked, loopback and raw IP captures are read");
        }
        d_frames.emplace(links.at(link));
        d_has_ended = false;
    }

    /// A recorder that is killed leaves half a packet.
    void end(int status)
    {
        d_has_ended = true;
        d_is_cut_short = status == PCAP_ERROR;
        if (d_is_cut_short && std::feof(pcap_file(d_file.get())) == 0) {
            throw std::runtime_error(d_path + ": " + pcap_geterr(d_file.get()));
        }
    }

    const std::string d_path;
    std::unique_ptr<pcap_t, void (*)(pcap_t*)> d_file{ nullptr, pcap_close };
    std::optional<frame_parser> d_frames;
    bool d_has_ended = false;
    bool d_is_cut_short = false;
};

} // namespace

std::unique_ptr<feed> open_capture(const std::string& path)
{
    return std::make_unique<capture_feed>(path);
}
#else
std::unique_ptr<feed> open_capture(const std::string& path)
{
    refuse("address",
           "'" + path + "'",
           "gr-gpudsp was built without libpcap; install libpcap-dev and rebuild");
}
#endif

} // namespace gr::gpudsp::packets
