// SPDX-License-Identifier: GPL-3.0-or-later
// Which kernels need compiling, and that they compile. None of it needs a GPU.

#include "common/qa_support.h"
#include "common/size_classes.h"
#include "ddc/plan.h"
#include "fourier/plan.h"
#include "fx/plan.h"
#include "pfb/plan.h"
#include "psd/plan.h"

#include <iostream>
#include <regex>
#include <sstream>

namespace gr::gpudsp::cuda {
namespace {

using kernel_list = std::vector<kernel_plan>;

struct card_model {
    int architecture;
    std::size_t shared_bytes;
};

constexpr card_model turing{ 75, 64 * kibibyte };
constexpr card_model hopper{ 90, 227 * kibibyte };

boost::test_tools::assertion_result has_cuda(boost::unit_test::test_unit_id /*test*/)
{
    return built;
}

boost::test_tools::assertion_result has_compiler(boost::unit_test::test_unit_id /*test*/)
{
    boost::test_tools::assertion_result found(compiler_problem().empty());
    found.message() << compiler_problem();
    return found;
}

template <typename Layout>
kernel_list kernels_for([[maybe_unused]] const Layout& shape,
                        [[maybe_unused]] card_model card)
{
    if constexpr (!built) {
        return {};
    } else if constexpr (std::is_same_v<Layout, psd::layout>) {
        return plan_kernels(shape, card.shared_bytes).kernels;
    } else if constexpr (std::is_same_v<Layout, pfb::layout>) {
        const auto plans = plan_kernels(shape,
                                        17 * shape.channels,
                                        false,
                                        card.shared_bytes,
                                        card.architecture >= 90);
        return plans.empty() ? kernel_list() : plans[0].kernels;
    } else if constexpr (std::is_same_v<Layout, fx::layout>) {
        return plan_kernels(shape, card.shared_bytes, card.architecture >= 90).kernels;
    } else if constexpr (std::is_same_v<Layout, ddc::layout>) {
        ddc::gpu_plan plan = plan_kernels(shape, card.shared_bytes);
        plan.forward.push_back(plan.inverse.at(0));
        return plan.forward;
    } else {
        return plan_kernels(shape, card.shared_bytes);
    }
}

std::optional<machine_code> code_of([[maybe_unused]] const kernel_source& kernel,
                                    [[maybe_unused]] int architecture)
{
    if constexpr (built) {
        return compiled(kernel, architecture);
    }
    return std::nullopt;
}

kernel_source small_kernel()
{
    return kernels_for(fourier::layout{ sample_type::cf32, 1, 6 }, hopper).at(0).source;
}

bool is_machine_code(const machine_code& code)
{
    return code.image.rfind("\177ELF", 0) == 0 &&
           code.image.find(code.symbol) != std::string::npos;
}

template <typename Layout>
void check_built_in(const Layout& shape, card_model card, bool must_have_kernels)
{
    const kernel_list kernels = kernels_for(shape, card);
    BOOST_TEST((!kernels.empty() || !must_have_kernels));
    for (const kernel_plan& kernel : kernels) {
        BOOST_TEST(kernel.built_in != nullptr, kernel.source.name << " is not built in");
        BOOST_TEST(kernel.shared_bytes <= card.shared_bytes);
    }
}

template <typename Layout>
void check_compiles(const Layout& shape, card_model card)
{
    const kernel_list kernels = kernels_for(shape, card);
    BOOST_TEST(!kernels.empty());
    for (const kernel_plan& kernel : kernels) {
        BOOST_TEST(is_machine_code(code_of(kernel.source, card.architecture).value()));
    }
}

} // namespace

class environment_variable
{
public:
    environment_variable(const char* name, const std::string& value) : d_name(name)
    {
        if (const char* old = std::getenv(name)) {
            d_old = old;
        }
        setenv(name, value.c_str(), 1);
    }
    ~environment_variable()
    {
        d_old ? setenv(d_name, d_old->c_str(), 1) : unsetenv(d_name);
    }
    environment_variable(const environment_variable&) = delete;
    environment_variable& operator=(const environment_variable&) = delete;

private:
    const char* d_name;
    std::optional<std::string> d_old;
};

struct empty_cache : qa::temporary_folder {
    environment_variable caches{ "XDG_CACHE_HOME", path };
};

BOOST_FIXTURE_TEST_SUITE(compiled_kernels, empty_cache)

using boost::unit_test::precondition;

BOOST_AUTO_TEST_CASE(cufft_loads_with_all_that_is_called, *precondition(has_cuda))
{
    if constexpr (built) {
        BOOST_TEST(library_fft_problem() == "");
    }
}

BOOST_AUTO_TEST_CASE(powers_of_two_are_built_in, *precondition(has_cuda))
{
    for (const card_model card : { turing, { 86, 99 * kibibyte }, hopper }) {
        const bool is_large = card.architecture >= 90;
        for (std::size_t size = 2; size <= 1 << 24; size *= 2) {
            BOOST_TEST_INFO_SCOPE(size << " on " << card.architecture);
            for (const auto detector :
                 { psd_detector::mean, psd_detector::max, psd_detector::kurtosis }) {
                for (const auto detrend :
                     { psd_detrend::none, psd_detrend::constant, psd_detrend::linear }) {
                    for (std::size_t length = size; length > 0; length /= 4) {
                        const psd::layout shape{ sample_type::ci16, length, length, size,
                                                 { detector },      detrend };
                        check_built_in(
                            shape, card, size >= 16 && (is_large || size <= 1 << 20));
                    }
                }
            }
            for (const sample_type type : { sample_type::cf32, sample_type::cf64 }) {
                check_built_in(fourier::layout{ type, 1, size }, card, !is_double(type));
                if (size <= pfb::most_channels) {
                    check_built_in(pfb::layout{ type, size, size, 1, size },
                                   card,
                                   is_large && !is_double(type));
                }
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(a_sample_of_each_kind_compiles, *precondition(has_compiler))
{
    qa::random_source random(1);
    const auto any_type = [&] {
        return sample_type(qa::uniform(random, 0, int(last_sample_type)));
    };
    for (const card_model card : { turing, hopper }) {
        for (const size_class& kind : { size_class{ 100, 7000, 13 },
                                        { 100, 3000, 0 },
                                        { 17000, 28000, 7 },
                                        sizes::large }) {
            const std::size_t size = kind.draw(random);
            BOOST_TEST_INFO_SCOPE(size << " on " << card.architecture);
            const auto detector = psd_detector(qa::uniform(random, 0, 3));
            const auto detrend = psd_detrend(qa::uniform(random, 0, 2));
            check_compiles(
                psd::layout{ any_type(), size, size, size, { detector }, detrend }, card);
            check_compiles(fourier::layout{ sample_type::ci8, 1, size }, card);
        }
        check_compiles(psd::layout{ any_type(), 20000, 20000, 20000 }, card);
        check_compiles(psd::layout{ any_type(), 500, 250, 60000 }, card);
        check_compiles(fourier::layout{ sample_type::rf64, 1, 1021 }, card);
        check_compiles(ddc::layout{ any_type(), 1, { 16000, 294, 147, 8000, 1, 1 }, {} },
                       card);
        for (const std::size_t channels : { 101, 600, 10000 }) {
            check_compiles(
                pfb::layout{ sample_type::cf32, channels, channels, 1, channels }, card);
        }
    }
}

BOOST_AUTO_TEST_CASE(spectrometers_are_built_in_or_compile, *precondition(has_compiler))
{
    using products = spectrometer_products;
    for (std::size_t size = 16; size <= 4096; size *= 2) {
        BOOST_TEST_INFO_SCOPE(size);
        check_built_in(
            fx::layout{ sample_type::ri8, size, 4, 3, products::power }, hopper, true);
        check_built_in(
            fx::layout{ sample_type::ri8, size, 4, 2, products::stokes }, hopper, true);
    }
    check_compiles(fx::layout{ sample_type::cf32, 4096, 4, 1, products::power }, turing);
    check_compiles(fx::layout{ sample_type::ri8, 1021, 4, 2, products::stokes }, turing);
    check_compiles(fx::layout{ sample_type::ci16, 4096, 4, 7, products::cross }, hopper);
}

BOOST_AUTO_TEST_CASE(a_card_that_is_too_new_gets_ptx, *precondition(has_compiler))
{
    const machine_code code = code_of(small_kernel(), 990).value();
    BOOST_TEST(code.image.find(".entry " + code.symbol) != std::string::npos);
}

BOOST_AUTO_TEST_CASE(a_fault_names_its_kernel, *precondition(has_compiler))
{
    BOOST_CHECK_EXCEPTION(code_of({ "psd/fused.cuh", "psd::no_such_kernel" }, 90),
                          std::runtime_error,
                          [](const auto& fault) {
                              return std::string(fault.what()).find("no_such_kernel") !=
                                     std::string::npos;
                          });
}

BOOST_AUTO_TEST_CASE(a_kernel_is_kept_for_its_own_card, *precondition(has_compiler))
{
    const machine_code first = code_of(small_kernel(), 90).value();
    const environment_variable no_compiler("GPUDSP_NVRTC", "none");
    BOOST_TEST(compiler_problem() == "none was not found");
    BOOST_TEST((code_of(small_kernel(), 90).value().image == first.image));
    BOOST_TEST(!code_of(small_kernel(), 75));
}

BOOST_AUTO_TEST_CASE(a_missing_compiler_is_named_once, *precondition(has_cuda))
{
    const environment_variable absent("GPUDSP_NVRTC", "libabsent.so");
    const std::ostringstream said;
    std::streambuf* const errors = std::cerr.rdbuf(said.rdbuf());
    const bool has_code = code_of(small_kernel(), 90) || code_of(small_kernel(), 75);
    std::cerr.rdbuf(errors);
    BOOST_TEST(!has_code);
    const std::regex line(".*libabsent.so was not found.*install the NVRTC.*\n");
    BOOST_TEST(std::regex_match(said.str(), line), said.str());
}

BOOST_AUTO_TEST_CASE(a_damaged_or_unwritable_cache_only_costs_time,
                     *precondition(has_compiler))
{
    const machine_code first = code_of(small_kernel(), 90).value();
    const auto file =
        std::filesystem::directory_iterator(path / "gr-gpudsp" / "kernels")->path();
    std::filesystem::resize_file(file, std::filesystem::file_size(file) / 2);
    BOOST_TEST(code_of(small_kernel(), 90).value().image.size() == first.image.size());
    const environment_variable no_folder("XDG_CACHE_HOME", file);
    BOOST_TEST(is_machine_code(code_of(small_kernel(), 90).value()));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace gr::gpudsp::cuda
