# SPDX-License-Identifier: GPL-3.0-or-later
# What is installed besides the targets, and the CMake package for other projects.

install(DIRECTORY include/gr-gpudsp TYPE INCLUDE)
install(DIRECTORY grc/ DESTINATION ${CMAKE_INSTALL_DATADIR}/gnuradio/grc/blocks)
install(DIRECTORY examples/
    DESTINATION ${CMAKE_INSTALL_DATADIR}/gnuradio/examples/gpudsp
    PATTERN __pycache__ EXCLUDE)
install(FILES README.md CONTRIBUTING.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(DIRECTORY docs TYPE DOC PATTERN figures EXCLUDE)
# For the manual's links.
set(examples_link ${PROJECT_BINARY_DIR}/CMakeFiles/examples)
file(RELATIVE_PATH to_examples
    ${CMAKE_INSTALL_FULL_DOCDIR} ${CMAKE_INSTALL_FULL_DATADIR}/gnuradio/examples/gpudsp)
file(CREATE_LINK ${to_examples} ${examples_link} SYMBOLIC)
install(FILES ${examples_link} TYPE DOC)

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/gnuradio-gpudsp)
write_basic_package_version_file(gnuradio-gpudspConfigVersion.cmake
    COMPATIBILITY SameMajorVersion)
install(EXPORT gnuradio-gpudspTargets NAMESPACE gnuradio:: DESTINATION ${package_dir})
install(FILES cmake/gnuradio-gpudspConfig.cmake
    ${PROJECT_BINARY_DIR}/gnuradio-gpudspConfigVersion.cmake
    DESTINATION ${package_dir})
