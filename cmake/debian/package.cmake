# SPDX-License-Identifier: GPL-3.0-or-later
# The .deb that `cpack` makes. dpkg-shlibdeps adds the libraries to these dependencies.

gpudsp_ask_python(next_python "f'3.{sys.version_info.minor + 1}~'")
set(depends gnuradio "python3 (>= ${GPUDSP_PYTHON_VERSION})" "python3 (<< ${next_python})"
    python3-numpy python3-tqdm)
set(recommends python3-matplotlib python3-pyqt5 python3-pyqtgraph python3-scipy
    python3-soundfile python3-zmq fonts-dejavu-core gir1.2-gtk-3.0) # the last for GRC

# cuFFT and NVRTC are loaded at run time. NVIDIA's own installer makes no package of them.
function(gpudsp_add_owner packages library)
    get_filename_component(file "${library}" REALPATH)
    execute_process(COMMAND dpkg-query --search ${file} OUTPUT_VARIABLE owner ERROR_QUIET)
    if(library AND owner MATCHES "^([^:]+):")
        set(${packages} ${${packages}} ${CMAKE_MATCH_1} PARENT_SCOPE)
    endif()
endfunction()
if(GPUDSP_WITH_CUDA)
    gpudsp_add_owner(recommends "${CUDA_cufft_LIBRARY}")
    gpudsp_add_owner(recommends "${CUDA_nvrtc_LIBRARY}")
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The gr-gpudsp maintainers")
set(CPACK_PACKAGE_DESCRIPTION
    "Welch PSD, channelizer, tuner, demodulator, FFTs, interference flagger and a live spectrum
analyzer, for GNU Radio Companion, Python and C++. Without a GPU they use the CPU.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION hamradio)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
list(JOIN recommends ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gnuradio-dev, soapysdr-module-all")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/prerm)
include(CPack)
