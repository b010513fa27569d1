# SPDX-License-Identifier: GPL-3.0-or-later
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

set(to_modules ../python)
configure_file(gpudsp.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/gpudsp @ONLY)
file(RELATIVE_PATH to_modules ${CMAKE_INSTALL_FULL_BINDIR} ${GPUDSP_FULL_PYTHON_DIR})
configure_file(gpudsp.in gpudsp @ONLY)
install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/gpudsp TYPE BIN)

find_package(Boost CONFIG REQUIRED COMPONENTS program_options)
file(GLOB sources CONFIGURE_DEPENDS bench/*.cc)
add_executable(gpudsp-bench ${sources})
gpudsp_compile_together(gpudsp-bench)
target_link_libraries(gpudsp-bench PRIVATE gpudsp-internal
    gnuradio::gnuradio-blocks gnuradio::gnuradio-fft gnuradio::gnuradio-filter
    Boost::program_options)
target_compile_definitions(gpudsp-bench PRIVATE
    GPUDSP_BENCH_PYTHON="${PYTHON_EXECUTABLE}" GPUDSP_BENCH_TO_MODULES="${to_modules}")

# GNU Radio's own UDP source is a baseline, where it is installed.
find_package(gnuradio-network QUIET CONFIG PATHS ${Gnuradio_DIR})
if(TARGET gnuradio::gnuradio-network)
    target_link_libraries(gpudsp-bench PRIVATE gnuradio::gnuradio-network)
    target_compile_definitions(gpudsp-bench PRIVATE GPUDSP_BENCH_UDP_SOURCE)
endif()

# Off by default, as AOFlagger brings over a hundred libraries with it.
option(GPUDSP_BENCH_AOFLAGGER "Time AOFlagger beside the flagger's CPU engine" OFF)
if(GPUDSP_BENCH_AOFLAGGER)
    find_library(AOFLAGGER aoflagger REQUIRED)
    target_link_libraries(gpudsp-bench PRIVATE ${AOFLAGGER})
    set_source_files_properties(bench/aoflagger.cc
        PROPERTIES COMPILE_DEFINITIONS GPUDSP_BENCH_AOFLAGGER)
endif()

file(RELATIVE_PATH to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(gpudsp-bench PROPERTIES INSTALL_RPATH $ORIGIN/${to_library})
install(TARGETS gpudsp-bench)
