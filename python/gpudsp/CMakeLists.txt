# SPDX-License-Identifier: GPL-3.0-or-later
find_package(pybind11 REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/gnuradio/gpudsp)
set(destination ${GPUDSP_PYTHON_DIR}/gnuradio/gpudsp)

file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cc)
pybind11_add_module(gpudsp_python NO_EXTRAS ${bindings})
target_link_libraries(gpudsp_python
    PRIVATE gpudsp-internal $<TARGET_NAME_IF_EXISTS:PkgConfig::SOAPY>)
# A module sees GNU Radio's classes only if both have the same pybind11 ABI tags.
# conda-forge blanks those, in macros that would also want a docstring file for each header.
file(READ ${Gnuradio_DIR}/GrPybind.cmake macros)
string(REGEX MATCHALL "PYBIND11_[A-Z_]+=\"\"" blank_tags "${macros}")
target_compile_definitions(gpudsp_python PRIVATE ${blank_tags})
gpudsp_compile_together(gpudsp_python)
# The bindings do no work themselves, and build faster when lightly optimised.
target_compile_options(gpudsp_python PRIVATE -O1)
file(RELATIVE_PATH to_library
    ${GPUDSP_FULL_PYTHON_DIR}/gnuradio/gpudsp ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(gpudsp_python PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${package}
    INSTALL_RPATH $ORIGIN/${to_library})

# In the build tree the package is links to the sources, so edits need no rebuild.
file(MAKE_DIRECTORY ${package} ${PROJECT_BINARY_DIR}/python/bin)
file(GLOB modules CONFIGURE_DEPENDS *.py */__init__.py)
foreach(module IN LISTS modules)
    file(RELATIVE_PATH name ${CMAKE_CURRENT_SOURCE_DIR} ${module})
    string(REGEX REPLACE "/.*" "" name ${name})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${package}/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PYTHON_EXECUTABLE} ${PROJECT_BINARY_DIR}/python/bin/python3 SYMBOLIC)

# `gpudsp-bench station` runs this example.
set(station ${PROJECT_SOURCE_DIR}/examples/monitoring_station.py)
file(CREATE_LINK ${station} ${package}/_station_example.py SYMBOLIC)
install(FILES ${station} DESTINATION ${destination} RENAME _station_example.py)

install(TARGETS gpudsp_python DESTINATION ${destination})
install(DIRECTORY ./ DESTINATION ${destination}
    FILES_MATCHING PATTERN *.py PATTERN bindings EXCLUDE PATTERN __pycache__ EXCLUDE)
