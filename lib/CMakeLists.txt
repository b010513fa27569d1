# SPDX-License-Identifier: GPL-3.0-or-later
# A new folder needs no entry here: a file's name says what it is for.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cc */*.cu)
list(REMOVE_ITEM sources common/qa_main.cc cuda/absent.cc live/radio.cc live/subscriber.cc)
set(tests ${sources})
list(FILTER tests INCLUDE REGEX /qa_)
list(FILTER sources EXCLUDE REGEX /qa_)
set(cuda_sources ${sources})
list(FILTER cuda_sources INCLUDE REGEX "^cuda/|\\.cu$")
list(REMOVE_ITEM sources ${cuda_sources})

add_library(gnuradio-gpudsp SHARED ${sources})
add_library(gnuradio::gnuradio-gpudsp ALIAS gnuradio-gpudsp)
gpudsp_compile_together(gnuradio-gpudsp)
# Loops that choose between floats vectorise only with the first two, which change no result,
# and marked sums with the last.
file(GLOB cpu_engines */cpu.cc)
set_source_files_properties(${cpu_engines} packets/difi.cc PROPERTIES
    COMPILE_OPTIONS "-fno-trapping-math;-fno-math-errno;-fopenmp-simd")

if(GPUDSP_WITH_CUDA)
    # NVRTC compiles these headers at run time, so the library holds their text.
    set(roots cuda/standard.cuh cuda/column_pass.cuh
        ddc/fused.cuh fourier/fused.cuh fx/fused.cuh pfb/fused.cuh psd/fused.cuh)
    file(GLOB headers CONFIGURE_DEPENDS */*.h */*.cuh ../include/gr-gpudsp/*.h)
    add_custom_command(OUTPUT kernel_headers.cpp VERBATIM
        COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} "-DROOTS=${roots}"
            -DOUTPUT=kernel_headers.cpp -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
        DEPENDS ${headers} ../cmake/embed.cmake)

    # Apart from the rest, so that nvcc sees none of GNU Radio's flags or headers.
    add_library(gpudsp-cuda OBJECT ${cuda_sources} kernel_headers.cpp)
    set_target_properties(gpudsp-cuda PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_include_directories(gpudsp-cuda PRIVATE . ../include)
    target_compile_definitions(gpudsp-cuda PRIVATE GPUDSP_WITH_CUDA=1)
    target_link_libraries(gpudsp-cuda PRIVATE CUDA::toolkit)
    target_sources(gnuradio-gpudsp PRIVATE $<TARGET_OBJECTS:gpudsp-cuda>)
    target_link_libraries(gnuradio-gpudsp PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
    # cuFFT and NVRTC are loaded at run time, from here if the system does not know them.
    set_target_properties(gnuradio-gpudsp PROPERTIES
        BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR} INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR})
else()
    target_sources(gnuradio-gpudsp PRIVATE cuda/absent.cc)
endif()

if(SOAPY_FOUND)
    target_sources(gnuradio-gpudsp PRIVATE live/radio.cc)
    target_link_libraries(gnuradio-gpudsp PRIVATE PkgConfig::SOAPY)
else()
    message(STATUS "gr-gpudsp: SoapySDR was not found, so the commands cannot open radios")
endif()
if(ZEROMQ_FOUND)
    target_sources(gnuradio-gpudsp PRIVATE live/subscriber.cc)
    target_link_libraries(gnuradio-gpudsp PRIVATE PkgConfig::ZEROMQ)
else()
    message(STATUS "gr-gpudsp: libzmq was not found, so the commands cannot read its streams")
endif()
if(PCAP_FOUND)
    target_link_libraries(gnuradio-gpudsp PRIVATE PkgConfig::PCAP)
else()
    message(STATUS "gr-gpudsp: libpcap was not found, so packet captures cannot be read")
endif()

set(definitions
    GPUDSP_VERSION="${PROJECT_VERSION}"
    GPUDSP_WITH_CUDA=$<BOOL:${GPUDSP_WITH_CUDA}>
    GPUDSP_WITH_PCAP=$<BOOL:${PCAP_FOUND}>
    GPUDSP_WITH_SOAPY=$<BOOL:${SOAPY_FOUND}>
    GPUDSP_WITH_ZEROMQ=$<BOOL:${ZEROMQ_FOUND}>)
target_compile_definitions(gnuradio-gpudsp PRIVATE ${definitions})
target_compile_features(gnuradio-gpudsp PUBLIC cxx_std_17)
target_include_directories(gnuradio-gpudsp
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE .)
target_link_libraries(gnuradio-gpudsp
    PUBLIC gnuradio::gnuradio-runtime
    PRIVATE gnuradio::gnuradio-fft PkgConfig::FFTW ${FFTW_THREADS})
set_target_properties(gnuradio-gpudsp PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
install(TARGETS gnuradio-gpudsp EXPORT gnuradio-gpudspTargets)

# For the bindings, the tests and the benchmark, which also use headers under lib/.
add_library(gpudsp-internal INTERFACE)
target_compile_definitions(gpudsp-internal INTERFACE ${definitions})
target_include_directories(gpudsp-internal INTERFACE .)
target_link_libraries(gpudsp-internal INTERFACE gnuradio-gpudsp)

gpudsp_add_cpp_tests(${tests})
