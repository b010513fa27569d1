// SPDX-License-Identifier: GPL-3.0-or-later
// The radio "driver=gpudsp_mock", which hears one carrier of -40 dBFS plus its gain.
//
//   carrier=HZ      where that is: 100.25 MHz by default; A+B+C for several
//   noise=DB        its power in dBFS, with edges that roll off, and a spike at DC
//   settle=S        for so long after a retune, it hears a strong tone that is not there
//   overflows=N     it loses samples N times
//   unplugged=PATH  while that file exists; a device that has seen it never recovers
//   restart=S       its stream takes so many seconds to start
//   stall=S         and to go on after a retune
//   log=PATH        gets a line for each call that changes something
//   model=NAME      it has the quirks of a real driver:
//     rtlsdr   lists 24 MHz and up even in direct sampling, and rates without 2.4 MS/s
//     b210     lists the rates of its present clock, and moves the clock when asked
//     pluto    keeps its bandwidth whatever the rate, and never reports an overflow
//     sdrplay  has gain stages that are reductions
#include <SoapySDR/Device.hpp>
#include <SoapySDR/Registry.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <complex>
#include <deque>
#include <fstream>
#include <random>
#include <sstream>
#include <thread>
#include <unistd.h>
#include <utility>

namespace {

using clock_type = std::chrono::steady_clock;
using seconds = std::chrono::duration<double>;
using SoapySDR::Kwargs;
using SoapySDR::Range;
using SoapySDR::RangeList;
using SoapySDR::Stream;
using names = std::vector<std::string>;
using text = const std::string&;

constexpr size_t packet_samples = 8192;
constexpr size_t packets_in_flight = 2; // which still have the old settings
constexpr int reads_between_overflows = 20;
constexpr int reads_before_overflows = 60;

std::string argument(const Kwargs& args, text key, const char* otherwise = "")
{
    return args.count(key) > 0 ? args.at(key) : otherwise;
}

/// The settings, and what the radio hears with them.
class tuner : public SoapySDR::Device
{
public:
    explicit tuner(const Kwargs& args)
        : d_model(argument(args, "model", "mock")),
          d_stall(std::stod(argument(args, "stall", "0"))),
          d_settle(std::stod(argument(args, "settle", "0"))),
          d_log(argument(args, "log"), std::ios::app)
    {
        std::istringstream carriers(argument(args, "carrier", "100.25e6"));
        for (double hz = 0; carriers >> hz;) {
            d_carriers.push_back(hz);
        }
        d_stages = d_model == "sdrplay"
                       ? decltype(d_stages){ { "IFGR", 20 }, { "RFGR", 0 } }
                       : decltype(d_stages){ { "LNA", 0 }, { "VGA", 0 } };
    }

    std::string getDriverKey() const override { return d_model; }
    size_t getNumChannels(int way) const override { return way == SOAPY_SDR_RX ? 1 : 0; }

    // It tunes in steps of 1 kHz.
    void setFrequency(int, size_t, double hz, const Kwargs&) override
    {
        if (hz > 1.7e9 || (hz < 24e6 && d_settings["direct_samp"] != "2")) {
            throw std::runtime_error("setFrequency failed");
        }
        d_frequency = std::round(hz / 1e3) * 1e3;
        d_due = std::max<decltype(d_due)>(d_due, clock_type::now() + d_stall);
        d_settled = clock_type::now() + d_settle;
    }
    double getFrequency(int, size_t) const override { return d_frequency; }
    RangeList getFrequencyRange(int, size_t) const override
    {
        return { { 24e6, 1.7e9 } };
    }

    void setSampleRate(int, size_t, double rate) override
    {
        if (d_model == "b210") {
            rate = std::min(rate, 61.44e6) * (1 + 1e-9);
            d_clock = rate * std::floor(61.5e6 / rate);
        } else if (d_model != "pluto" &&
                   (rate < 250e3 || rate > 3.2e6 || (rate > 300e3 && rate < 900e3))) {
            throw std::runtime_error("setSampleRate failed: " + std::string(4000, '.'));
        }
        d_rate = rate;
        d_bandwidth = d_model == "pluto" ? d_bandwidth : rate;
    }
    double getSampleRate(int, size_t) const override { return d_rate; }
    RangeList getSampleRateRange(int, size_t) const override
    {
        RangeList rates;
        if (d_model == "b210") {
            for (int divisor = 512; divisor > 0; --divisor) {
                rates.emplace_back(d_clock / divisor, d_clock / divisor);
            }
        } else if (d_model == "rtlsdr") {
            for (const double rate : { 250e3, 1.024e6, 2.048e6, 2.56e6, 3.2e6 }) {
                rates.emplace_back(rate, rate);
            }
        } else {
            rates = { { 250e3, 300e3 }, { 900e3, 3.2e6 } };
        }
        return rates;
    }

    void setBandwidth(int, size_t, double hz) override
    {
        d_bandwidth = std::clamp(hz, 200e3, 56e6);
    }
    double getBandwidth(int, size_t) const override { return d_bandwidth; }
    RangeList getBandwidthRange(int, size_t) const override
    {
        return { { 200e3, 56e6 } };
    }

    // The second has 20 dB of loss.
    names listAntennas(int, size_t) const override { return { "RX2", "TX/RX" }; }
    void setAntenna(int, size_t, text name) override { d_antenna = name; }
    std::string getAntenna(int, size_t) const override { return d_antenna; }

    // SoapySDR shares an overall gain among the stages. The AGC gives 25 dB.
    names listGains(int, size_t) const override
    {
        return { d_stages.begin()->first, d_stages.rbegin()->first };
    }
    void setGain(int, size_t, text name, double db) override { d_stages.at(name) = db; }
    double getGain(int, size_t, text name) const override { return d_stages.at(name); }
    Range getGainRange(int, size_t, text name) const override
    {
        return name == "IFGR" ? Range(20, 40) : Range(0, 20);
    }
    bool hasGainMode(int, size_t) const override { return d_model != "b210"; }
    void setGainMode(int, size_t, bool automatic) override { d_agc = automatic; }
    bool getGainMode(int, size_t) const override { return d_agc; }

    SoapySDR::ArgInfoList getSettingInfo() const override
    {
        SoapySDR::ArgInfoList settings(2);
        settings[0].key = "direct_samp";
        settings[0].type = SoapySDR::ArgInfo::STRING;
        settings[0].options = { "0", "1", "2" };
        settings[1].key = "biastee";
        settings[1].type = SoapySDR::ArgInfo::BOOL;
        return settings;
    }
    void writeSetting(text key, text value) override
    {
        d_settings[key] = value;
        note(key + "=" + value);
    }

protected:
    struct carrier {
        double turns; ///< a sample
        double level;
    };

    std::vector<carrier> heard() const
    {
        const double sum = d_stages.begin()->second + d_stages.rbegin()->second;
        const double gain = d_agc ? 25 : d_model == "sdrplay" ? 60 - sum : sum;
        const double db = gain - 40 - (d_antenna == "RX2" ? 0 : 20);
        std::vector<carrier> all;
        for (const double hz : d_carriers) {
            if (std::abs(hz - d_frequency) < std::min(d_rate, d_bandwidth) / 2) {
                all.push_back({ (hz - d_frequency) / d_rate, std::pow(10, db / 20) });
            }
        }
        if (clock_type::now() < d_settled) {
            all.push_back({ 0.2, 0.5 });
        }
        return all;
    }

    void note(text line) { d_log << line << std::endl; }

    const std::string d_model;
    double d_rate = 1e6;
    std::chrono::time_point<clock_type, seconds> d_due; ///< the next packet

private:
    std::vector<double> d_carriers;
    const seconds d_stall;
    const seconds d_settle;
    decltype(d_due) d_settled;
    std::ofstream d_log;
    double d_frequency = 100e6;
    double d_clock = 16e6;
    double d_bandwidth = 200e3;
    std::string d_antenna = "RX2";
    std::map<std::string, double> d_stages;
    bool d_agc = false;
    Kwargs d_settings;
};

class radio final : public tuner
{
public:
    explicit radio(const Kwargs& args)
        : tuner(args),
          d_unplugged(argument(args, "unplugged")),
          d_restart(std::stod(argument(args, "restart", "0"))),
          d_overflows(std::stoi(argument(args, "overflows", "0"))),
          d_noise(std::pow(10.0F, std::stof(argument(args, "noise", "-inf")) / 20))
    {
        if (is_unplugged()) {
            throw std::runtime_error("no such radio is plugged in");
        }
        note("open");
    }

    Stream* setupStream(int, text, const std::vector<size_t>&, const Kwargs&) override
    {
        return reinterpret_cast<Stream*>(this);
    }
    size_t getStreamMTU(Stream*) const override { return packet_samples; }
    int activateStream(Stream*, int, long long, size_t) override
    {
        note("activate");
        d_due = clock_type::now() + d_restart;
        return 0;
    }
    int deactivateStream(Stream*, int, long long) override
    {
        note("deactivate");
        return 0;
    }
    void closeStream(Stream*) override { note("close"); }

    int readStream(Stream*,
                   void* const* buffers,
                   size_t count,
                   int&,
                   long long&,
                   long wait_us) override
    {
        count = std::min(count, packet_samples);
        const seconds patience(1e-6 * double(wait_us));
        if (is_unplugged() || d_due > clock_type::now() + patience) {
            std::this_thread::sleep_for(patience);
            return SOAPY_SDR_TIMEOUT;
        }
        // It never catches up, so on any machine a count of reads is a least time.
        d_due = std::max<decltype(d_due)>(d_due, clock_type::now()) +
                seconds(double(count) / d_rate);
        std::this_thread::sleep_until(d_due);
        if (++d_reads > reads_before_overflows &&
            d_reads % reads_between_overflows == 0 && d_overflows-- > 0 &&
            d_model != "pluto") {
            return SOAPY_SDR_OVERFLOW;
        }
        d_in_flight.resize(packets_in_flight + 1, heard());
        auto* samples = static_cast<std::complex<float>*>(buffers[0]);
        std::generate_n(samples, count, [this] { return d_noise > 0 ? hiss() : 0; });
        d_phasors.resize(d_in_flight.front().size(), 1);
        auto phasor = d_phasors.begin();
        for (const auto [turns, level] : d_in_flight.front()) {
            const std::complex<double> step = std::polar(1.0, 2 * M_PI * turns);
            for (size_t n = 0; n < count; ++n) {
                *phasor *= step;
                samples[n] += std::complex<float>(level * *phasor);
            }
            ++phasor;
        }
        d_in_flight.pop_front();
        return int(count);
    }

private:
    /// A notch at the band's edge takes 0.1 dB at three eighths of the rate.
    std::complex<float> hiss()
    {
        std::uniform_real_distribution<float> draw(-std::sqrt(1.5F), std::sqrt(1.5F));
        const std::complex<float> white(draw(d_random), draw(d_random));
        const std::complex<float> state = white - 0.88F * d_notch;
        return d_noise * (0.94F * (state + std::exchange(d_notch, state)) + 1.0F);
    }

    bool is_unplugged()
    {
        d_is_dead = d_is_dead || access(d_unplugged.c_str(), F_OK) == 0;
        return d_is_dead;
    }

    const std::string d_unplugged;
    const seconds d_restart;
    int d_overflows;
    const float d_noise;
    int d_reads = 0;
    bool d_is_dead = false;
    std::deque<std::vector<carrier>> d_in_flight;
    std::vector<std::complex<double>> d_phasors;
    std::minstd_rand d_random;
    std::complex<float> d_notch;
};

SoapySDR::KwargsList find(const Kwargs& args)
{
    return argument(args, "driver") == "gpudsp_mock" ? SoapySDR::KwargsList{ args }
                                                     : SoapySDR::KwargsList{};
}

SoapySDR::Device* make(const Kwargs& args) { return new radio(args); }

const SoapySDR::Registry registered("gpudsp_mock", find, make, SOAPY_SDR_ABI_VERSION);

} // namespace
