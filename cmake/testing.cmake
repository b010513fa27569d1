# SPDX-License-Identifier: GPL-3.0-or-later
# Registers tests. GNU Radio's GR_ADD_TEST is not used: it sets VOLK_GENERIC, which
# would leave the SIMD kernels untested.

if(GPUDSP_TESTS)
    enable_testing()
    find_package(Boost CONFIG REQUIRED COMPONENTS unit_test_framework)
endif()

set(GPUDSP_TEST_SECONDS 600)

set(GPUDSP_SANITIZE "" CACHE STRING "The sanitizers of the target qa_sanitized")

# The blocks and all tests but the engines' slow ones in one program, for scripts/sanitize.
function(gpudsp_add_sanitized_tests)
    get_target_property(sources gnuradio-gpudsp SOURCES)
    list(FILTER ARGN EXCLUDE REGEX "_engines\\.cc$")
    add_executable(qa_sanitized common/qa_main.cc ${sources} ${ARGN})
    gpudsp_compile_together(qa_sanitized)
    # Unless they are optimised, these loops take three quarters of the run.
    set_property(SOURCE pfb/fold.cc flagger/cpu.cc ddc/cpu.cc demod/cpu.cc
        detector/cpu.cc analyzer/cpu.cc
        APPEND PROPERTY COMPILE_OPTIONS -O2)
    get_target_property(libraries gnuradio-gpudsp LINK_LIBRARIES)
    target_link_libraries(qa_sanitized
        PRIVATE ${libraries} gnuradio::gnuradio-blocks Boost::unit_test_framework)
    target_include_directories(qa_sanitized PRIVATE . ../include)
    target_compile_definitions(qa_sanitized PRIVATE BOOST_TEST_DYN_LINK
        $<TARGET_PROPERTY:gpudsp-internal,INTERFACE_COMPILE_DEFINITIONS>)
    set(flags -fsanitize=${GPUDSP_SANITIZE} -fno-sanitize-recover=all)
    target_compile_options(qa_sanitized PRIVATE ${flags} -Og -g1 -fno-omit-frame-pointer)
    target_link_options(qa_sanitized PRIVATE ${flags})
endfunction()

# One Boost.Test program of all the sources. CTest runs each file's suite, which is
# named after the file, as a test of its own: qa_x.cc holds the suite x.
function(gpudsp_add_cpp_tests)
    if(NOT GPUDSP_TESTS)
        return()
    endif()
    if(GPUDSP_SANITIZE)
        gpudsp_add_sanitized_tests(${ARGN})
    endif()
    add_executable(qa_gpudsp common/qa_main.cc ${ARGN})
    gpudsp_compile_together(qa_gpudsp)
    target_compile_definitions(qa_gpudsp PRIVATE BOOST_TEST_DYN_LINK)
    target_link_libraries(qa_gpudsp
        PRIVATE gpudsp-internal gnuradio::gnuradio-blocks Boost::unit_test_framework)
    list(FILTER ARGN EXCLUDE REGEX "qa_random_block\\.cc$") # these hold no suite
    foreach(source IN LISTS ARGN)
        string(REGEX REPLACE ".*qa_(.*)\\.cc" "\\1" suite ${source})
        add_test(NAME cpp_${suite}
            COMMAND qa_gpudsp --run_test=${suite} --report_level=short)
        set_tests_properties(cpp_${suite} PROPERTIES TIMEOUT ${GPUDSP_TEST_SECONDS}
            ENVIRONMENT GR_CONF_LOG_LOG_LEVEL=critical)
    endforeach()

    # The paths of a smaller card, and of a machine with neither NVRTC nor a cache.
    set(small_card GPUDSP_SHARED_KIB=64)
    set(no_compiler GPUDSP_NVRTC=none XDG_CACHE_HOME=/dev/null)
    foreach(suite psd_engines fourier_engines pfb_engines ddc_engines fx_engines)
        foreach(setting small_card no_compiler)
            add_test(NAME cpp_${suite}_${setting}
                COMMAND qa_gpudsp --run_test=${suite}/*_cuda --report_level=short)
            set_tests_properties(cpp_${suite}_${setting} PROPERTIES
                TIMEOUT ${GPUDSP_TEST_SECONDS} ENVIRONMENT "${${setting}}")
        endforeach()
    endforeach()
endfunction()

# A quick relative of scripts/test-install: this build, installed into a folder of its own.
function(gpudsp_add_install_test)
    if(NOT GPUDSP_TESTS)
        return()
    endif()
    set(prefix ${PROJECT_BINARY_DIR}/Testing/prefix)
    add_test(NAME install COMMAND sh -c "rm -rf '${prefix}' &&
        '${CMAKE_COMMAND}' --install . --prefix '${prefix}' >/dev/null &&
        '${PYTHON_EXECUTABLE}' '${PROJECT_SOURCE_DIR}/scripts/check-installed' \
            '${prefix}' '${PROJECT_SOURCE_DIR}'")
    set(environment
        PYTHONPATH=${prefix}/${GPUDSP_PYTHON_DIR}
        GRC_BLOCKS_PATH=${prefix}/${CMAKE_INSTALL_DATADIR}/gnuradio/grc/blocks
        CMAKE_PREFIX_PATH=${prefix}:$ENV{CMAKE_PREFIX_PATH})
    set_tests_properties(install PROPERTIES
        TIMEOUT ${GPUDSP_TEST_SECONDS} ENVIRONMENT "${environment}")

    # The test builds the C++ example as a project; this target only shows it to clang-tidy.
    add_library(find_tone OBJECT EXCLUDE_FROM_ALL examples/cpp/find_tone.cc)
    target_link_libraries(find_tone PRIVATE gnuradio-gpudsp gnuradio::gnuradio-blocks)
endfunction()
