# SPDX-License-Identifier: GPL-3.0-or-later
# Enables CUDA if there is a toolkit that can build for the wanted cards, and sets
# GPUDSP_WITH_CUDA.

include(${CMAKE_CURRENT_LIST_DIR}/cuda_choice.cmake)

set(GPUDSP_WITH_CUDA OFF)
gpudsp_choose_cuda()
if(GPUDSP_CUDA_PROBLEM)
    message(STATUS "gr-gpudsp: ${GPUDSP_CUDA_PROBLEM}, so only the CPU engines are built")
    return()
endif()

enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
set(GPUDSP_WITH_CUDA ON)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
# The static runtime loads the driver on first use, so the module loads without one.
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
add_compile_options(
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall;-Xfatbin=-compress-all>")
message(STATUS "gr-gpudsp: building the CUDA engines for ${CMAKE_CUDA_ARCHITECTURES}")
