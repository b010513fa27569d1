# SPDX-License-Identifier: GPL-3.0-or-later
cmake_minimum_required(VERSION 3.18)
project(gr-gpudsp VERSION 0.1.0 LANGUAGES C CXX
    DESCRIPTION "GPU signal processing blocks for GNU Radio")

option(GPUDSP_CUDA "Build the CUDA engines if nvcc is found" ON)
option(GPUDSP_TESTS "Build the tests" ON)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra>")

include(GNUInstallDirs)
# This also finds the Python that GNU Radio was built for, as PYTHON_EXECUTABLE.
find_package(Gnuradio 3.10 REQUIRED COMPONENTS blocks fft filter)
find_package(PkgConfig REQUIRED)
pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET fftw3 fftw3f)
pkg_check_modules(SOAPY QUIET IMPORTED_TARGET SoapySDR>=0.8)
pkg_check_modules(ZEROMQ QUIET IMPORTED_TARGET libzmq)
pkg_check_modules(PCAP QUIET IMPORTED_TARGET libpcap>=1.10)
find_library(FFTW_THREADS fftw3f_threads HINTS ${FFTW_fftw3f_LIBDIR} REQUIRED)
include(cmake/cuda.cmake)
include(cmake/python.cmake)
include(cmake/testing.cmake)
include(cmake/unity.cmake)

add_subdirectory(lib)
add_subdirectory(python/gpudsp)
add_subdirectory(apps)
if(GPUDSP_TESTS)
    add_subdirectory(python/tests)
endif()
gpudsp_add_install_test()

configure_file(cmake/activate.in activate @ONLY)
include(cmake/install.cmake)
include(cmake/debian/package.cmake)
