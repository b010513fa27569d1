# SPDX-License-Identifier: GPL-3.0-or-later
add_library(gnuradio-gpudsp SHARED
    common/cpu_fft.cc
    common/fast_sizes.cc
    stream/block.cc
    stream/cpu_device.cc
    stream/mirror.cc
    stream/open_device.cc
    stream/pipeline.cc
    stream/rings.cc
    stream/routes.cc
    stream/tags.cc
    stream/test_device.cc
    channelizer/block.cc
    channelizer/cpu.cc
    channelizer/engine.cc
    channelizer/fold.cc
    channelizer/prototype.cc
    clipping/block.cc
    clipping/cpu.cc
    clipping/engine.cc
    fft/block.cc
    fft/cpu.cc
    fft/engine.cc
    flagger/block.cc
    flagger/cpu.cc
    flagger/engine.cc
    flagger/options.cc
    live/tag_header.cc
    persistence/block.cc
    persistence/cpu.cc
    persistence/engine.cc
    psd/block.cc
    psd/cpu.cc
    psd/engine.cc
    psd/window.cc
    source/block.cc
    source/frames.cc
    source/read_ahead.cc
    source/reader.cc
    source/thread_pool.cc
    source/timeline.cc)
add_library(gnuradio::gnuradio-gpudsp ALIAS gnuradio-gpudsp)
gpudsp_compile_together(gnuradio-gpudsp)
# Neither changes a result, and loops that choose between floats vectorise only so.
set_source_files_properties(clipping/cpu.cc flagger/cpu.cc PROPERTIES
    COMPILE_OPTIONS "-fno-trapping-math;-fno-math-errno")

if(GPUDSP_WITH_CUDA)
    # Apart from the rest, so that nvcc sees none of GNU Radio's flags or headers.
    add_library(gpudsp-cuda OBJECT
        cuda/device.cc
        cuda/discovery.cu
        cuda/library_fft.cc
        cuda/sequence.cc
        channelizer/cuda.cu
        clipping/cuda.cu
        fft/cuda.cu
        flagger/cuda.cu
        persistence/cuda.cu
        psd/cuda.cu)
    set_target_properties(gpudsp-cuda PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_include_directories(gpudsp-cuda PRIVATE . ../include)
    target_compile_definitions(gpudsp-cuda PRIVATE GPUDSP_WITH_CUDA=1)
    target_link_libraries(gpudsp-cuda PRIVATE CUDA::toolkit)
    target_sources(gnuradio-gpudsp PRIVATE $<TARGET_OBJECTS:gpudsp-cuda>)
    target_link_libraries(gnuradio-gpudsp PRIVATE CUDA::cudart_static CUDA::cufft)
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

set(definitions
    GPUDSP_VERSION="${PROJECT_VERSION}"
    GPUDSP_WITH_CUDA=$<BOOL:${GPUDSP_WITH_CUDA}>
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

gpudsp_add_cpp_tests(
    stream/qa_faults.cc
    stream/qa_life_cycle.cc
    stream/qa_pacer.cc
    stream/qa_pipeline.cc
    stream/qa_random_flowgraphs.cc
    stream/qa_residency.cc
    stream/qa_slow_readers.cc
    channelizer/qa_channelizer_engines.cc
    clipping/qa_clipping_engines.cc
    fft/qa_fft_engines.cc
    flagger/qa_flagger_engines.cc
    live/qa_tag_header.cc
    persistence/qa_persistence_engines.cc
    psd/qa_psd_engines.cc
    psd/qa_runs.cc)
