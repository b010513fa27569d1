# SPDX-License-Identifier: GPL-3.0-or-later
# A SoapySDR driver for the tests, which find it through SOAPY_SDR_PLUGIN_PATH.
if(SOAPY_FOUND)
    add_library(mock_radio MODULE driver.cc)
    target_link_libraries(mock_radio PRIVATE PkgConfig::SOAPY)
    set_target_properties(mock_radio PROPERTIES
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/mock_radio)
endif()
