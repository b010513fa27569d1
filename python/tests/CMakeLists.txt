# SPDX-License-Identifier: GPL-3.0-or-later
add_subdirectory(support/mock_radio)

# Each qa_*.py is a test that is named after its path: blocks/fft/qa_sizes.py is
# blocks/fft/sizes, and runs in python/ as `python3 -m tests.blocks.fft.qa_sizes`.
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} qa_*.py)
foreach(file IN LISTS files)
    string(REGEX REPLACE "qa_(.*)\\.py$" "\\1" name ${file})
    string(REGEX REPLACE "\\.py$" "" module tests/${file})
    string(REPLACE / . module ${module})
    add_test(NAME ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/python COMMAND sh -c
        ". '${PROJECT_BINARY_DIR}/activate' && exec '${PYTHON_EXECUTABLE}' -m ${module}")
    set_tests_properties(${name} PROPERTIES TIMEOUT ${GPUDSP_TEST_SECONDS}
        ENVIRONMENT GPUDSP_PYTHON=${PYTHON_EXECUTABLE})
endforeach()
